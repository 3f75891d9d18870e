global:
  scrape_interval: 2s
  evaluation_interval: 2s

rule_files: [/etc/prometheus/alerts.yml]

scrape_configs:
  - job_name: loopscope
    authorization:
      credentials_file: /run/secrets/token
    static_configs:
      # The admin ports, which answer while the loops are blocked.
      - targets: ["replica-1:8081", "replica-2:8081"]
