# Caddy and Prometheus with their settings inside. Neither could read a mounted folder that only
# its owner can, as in a clone made under umask 077.
ARG CADDY_IMAGE=caddy:2
ARG PROMETHEUS_IMAGE=prom/prometheus:v3.5.0

FROM ${CADDY_IMAGE} AS caddy
COPY --chmod=755 Caddyfile start-caddy.sh /deploy/

FROM ${PROMETHEUS_IMAGE} AS prometheus
COPY --chmod=755 prometheus.yml start-prometheus.sh /deploy/
