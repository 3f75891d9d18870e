apiVersion: 1
providers:
  - name: loopscope
    type: file
    options:
      path: /etc/grafana/dashboards
