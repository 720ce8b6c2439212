# Settings come from .env; see docs/deploy.md.
name: snowdepth

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local # rotates, so logs cannot fill the disk

services:
  snowdepth:
    <<: *confined
    image: snowdepth:${SNOWDEPTH_TAG:-local}
    pull_policy: never
    build:
      context: .
      target: serve
    restart: unless-stopped
    ports: ["127.0.0.1:${SNOWDEPTH_PORT:-8000}:8000"]
    environment:
      # With no key set, the service makes one and prints it.
      SNOWDEPTH_API_KEYS: ${SNOWDEPTH_API_KEYS:-}
      SNOWDEPTH_WORKERS: ${SNOWDEPTH_WORKERS:-1}
    volumes:
      - models:/models
      - cache:/var/cache/snowdepth
    tmpfs: [/tmp]

  train:
    <<: *confined
    profiles: [train]
    # `up --build` passes over this profile, so `run` would keep the image of an older release.
    image: snowdepth-train:${SNOWDEPTH_TAG:-local}
    pull_policy: build
    build:
      context: .
      target: train
    entrypoint: [snowdepth, train]
    command: [radar]
    working_dir: /data
    volumes:
      - models:/models
      - cache:/var/cache/snowdepth
      - ${SNOWDEPTH_DATA_DIR:-./data}:/data:ro
    environment:
      SNOWDEPTH_DATA_DIR: /data
    tmpfs: [/tmp]

  caddy:
    <<: *confined
    profiles: [tls]
    pull_policy: build
    build:
      context: deploy
      target: caddy
    cap_add: [NET_BIND_SERVICE]
    restart: unless-stopped
    depends_on: [snowdepth]
    entrypoint: [sh, /deploy/start-caddy.sh, --config, /deploy/Caddyfile]
    ports: ["80:80", "443:443"]
    environment:
      SNOWDEPTH_API_KEYS: ${SNOWDEPTH_API_KEYS:-}
      SNOWDEPTH_DOMAIN: ${SNOWDEPTH_DOMAIN:-}
      SNOWDEPTH_UPSTREAMS: ${SNOWDEPTH_UPSTREAMS:-snowdepth:8000}
    volumes:
      - certificates:/data
    tmpfs: [/config]

  prometheus:
    <<: *confined
    profiles: [monitoring]
    pull_policy: build
    build:
      context: deploy
      target: prometheus
    restart: unless-stopped
    depends_on: [snowdepth]
    entrypoint: [sh, /deploy/start-prometheus.sh, /run/snowdepth/key]
    command: [--config.file=/deploy/prometheus.yml, --storage.tsdb.path=/prometheus]
    ports: ["127.0.0.1:9090:9090"]
    environment:
      SNOWDEPTH_API_KEYS: ${SNOWDEPTH_API_KEYS:-}
    volumes:
      - series:/prometheus
    tmpfs: ["/run/snowdepth:mode=1777"]

volumes:
  models:
  cache:
  certificates:
  series:
