# Two replicas behind nginx, with Prometheus and Grafana. See docs/deploying.md.
name: loopscope

x-confined: &confined
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-replica: &replica
  <<: *confined
  build: { context: .., dockerfile: docker/Dockerfile }
  read_only: true
  env_file: replica.env
  environment:
    LOOPSCOPE_TOKEN: ${LOOPSCOPE_TOKEN:?put a token in docker/.env}
  stop_grace_period: 40s # Exceeds the drain delay plus the grace period.

services:
  replica-1: *replica
  replica-2: *replica

  nginx:
    <<: *confined
    image: docker.io/library/nginx:1.30-alpine
    user: "101:101"
    read_only: true
    tmpfs: [/tmp]
    volumes:
      - ./nginx/nginx.conf:/etc/nginx/nginx.conf:ro
      - ./nginx/upstreams.conf:/etc/nginx/upstreams.conf:ro
    ports: ["127.0.0.1:8080:8080"]
    depends_on:
      replica-1: { condition: service_healthy }
      replica-2: { condition: service_healthy }
    stop_grace_period: 40s

  prometheus:
    <<: *confined
    image: docker.io/prom/prometheus:v3.5.0
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    secrets: [token]
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    <<: *confined
    image: docker.io/grafana/grafana:12.1.0
    environment:
      # Anyone who can reach the port has read access, and there is no account with a default password.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/loopscope.json
    volumes:
      - ./grafana/datasource.yaml:/etc/grafana/provisioning/datasources/loopscope.yaml:ro
      - ./grafana/provider.yaml:/etc/grafana/provisioning/dashboards/loopscope.yaml:ro
      - ./grafana/dashboard.json:/etc/grafana/dashboards/loopscope.json:ro
    ports: ["127.0.0.1:3000:3000"]

secrets:
  token: { environment: LOOPSCOPE_TOKEN }

volumes:
  prometheus:
