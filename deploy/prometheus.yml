global:
  scrape_interval: 15s

scrape_configs:
  - job_name: snowdepth
    authorization:
      credentials_file: /run/snowdepth/key
    static_configs:
      - targets: ["snowdepth:8000"]
