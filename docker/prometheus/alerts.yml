# A rate needs two scrapes, so each window spans four at the default interval of one minute.
groups:
  - name: loopscope
    rules:
      # Uses the maximum lag, because loopscope_stall_seconds misses a stall between two scrapes. A rate omits
      # everything before the first scrape, so a new replica's totals are checked too.
      - alert: LoopscopeStalled
        expr: >
          histogram_quantile(1, rate(loopscope_loop_lag_seconds_bucket[4m])) > 1
          or histogram_quantile(1, loopscope_loop_lag_seconds_bucket) > 1 and loopscope_uptime_seconds < 240
        labels: { severity: warning }
        annotations:
          summary: A loop on {{ $labels.instance }} was blocked for over a second.
          description: In its /metrics, `stalls` and `slow` name the job and the step.

      - alert: LoopscopeLagging
        expr: histogram_quantile(0.99, rate(loopscope_loop_lag_seconds_bucket[4m])) > 0.1
        for: 5m # Exceeds the window, so that a single stall does not fire the alert.
        labels: { severity: warning }
        annotations:
          summary: Lag on {{ $labels.instance }} has been over 100 ms at p99 for five minutes.
          description: Split long callbacks into shorter ones, or add workers or replicas.

      # Each worker has its own pool, and the metrics are totals over all workers.
      - alert: LoopscopePoolFull
        expr: >
          loopscope_queue_depth{queue="thread_pool"} > 0
          and ignoring (queue) loopscope_thread_pool_busy >= loopscope_thread_pool_size / loopscope_workers
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: Work on {{ $labels.instance }} has waited behind a full pool for a minute.
          description: File reads wait there too. Raise --pool-size, or add replicas.

      - alert: LoopscopeDown
        expr: up{job="loopscope"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Prometheus has not been able to scrape {{ $labels.instance }} for a minute.
          description: The replica is down, or Prometheus has the wrong token.
