# Input for `promtool test rules`. Each case has one replica that must alert, and at least one that must not.
rule_files: [../../../docker/prometheus/alerts.yml]
evaluation_interval: 10s

tests:
  - name: one stall of two seconds, after a minute
    interval: 10s
    input_series:
      - { series: 'loopscope_loop_lag_seconds_bucket{instance="a", le="1"}', values: 0+1e7x5 59e6+1e7x30 }
      - { series: 'loopscope_loop_lag_seconds_bucket{instance="a", le="2.5"}', values: 0+1e7x36 }
      - { series: 'loopscope_loop_lag_seconds_bucket{instance="a", le="+Inf"}', values: 0+1e7x36 }
      - { series: 'loopscope_loop_lag_seconds_bucket{instance="b", le="0.5"}', values: 0+9e6x36 }
      - { series: 'loopscope_loop_lag_seconds_bucket{instance="b", le="1"}', values: 0+1e7x36 }
      - { series: 'loopscope_loop_lag_seconds_bucket{instance="b", le="2.5"}', values: 0+1e7x36 }
      - { series: 'loopscope_loop_lag_seconds_bucket{instance="b", le="+Inf"}', values: 0+1e7x36 }
    alert_rule_test:
      - { alertname: LoopscopeStalled, eval_time: 50s }
      - alertname: LoopscopeStalled
        eval_time: 1m
        exp_alerts:
          - exp_labels: { instance: a, severity: warning }
            exp_annotations:
              summary: A loop on a was blocked for over a second.
              description: In its /metrics, `stalls` and `slow` name the job and the step.
      - { alertname: LoopscopeStalled, eval_time: 5m10s }

  - name: lag over 100 ms for 2% of the time, and for 0.5%
    interval: 10s
    input_series:
      - { series: 'loopscope_loop_lag_seconds_bucket{instance="a", le="0.1"}', values: 0+9.8e6x36 }
      - { series: 'loopscope_loop_lag_seconds_bucket{instance="a", le="0.25"}', values: 0+1e7x36 }
      - { series: 'loopscope_loop_lag_seconds_bucket{instance="a", le="+Inf"}', values: 0+1e7x36 }
      - { series: 'loopscope_loop_lag_seconds_bucket{instance="b", le="0.1"}', values: 0+9.95e6x36 }
      - { series: 'loopscope_loop_lag_seconds_bucket{instance="b", le="0.25"}', values: 0+1e7x36 }
      - { series: 'loopscope_loop_lag_seconds_bucket{instance="b", le="+Inf"}', values: 0+1e7x36 }
    alert_rule_test:
      - { alertname: LoopscopeLagging, eval_time: 5m }
      - alertname: LoopscopeLagging
        eval_time: 5m10s
        exp_alerts:
          - exp_labels: { instance: a, severity: warning }
            exp_annotations:
              summary: Lag on a has been over 100 ms at p99 for five minutes.
              description: Split long callbacks into shorter ones, or add workers or replicas.

  - name: one of two workers' pools is full; a pool is busy with an empty queue; work is queued while a thread is free
    interval: 10s
    input_series:
      - { series: 'loopscope_queue_depth{instance="a", queue="thread_pool"}', values: 9x7 0 }
      - { series: 'loopscope_thread_pool_busy{instance="a"}', values: 4x8 }
      - { series: 'loopscope_thread_pool_size{instance="a"}', values: 8x8 }
      - { series: 'loopscope_workers{instance="a"}', values: 2x8 }
      - { series: 'loopscope_queue_depth{instance="b", queue="thread_pool"}', values: 0x8 }
      - { series: 'loopscope_queue_depth{instance="b", queue="timers"}', values: 9x8 }
      - { series: 'loopscope_thread_pool_busy{instance="b"}', values: 4x8 }
      - { series: 'loopscope_thread_pool_size{instance="b"}', values: 4x8 }
      - { series: 'loopscope_workers{instance="b"}', values: 1x8 }
      - { series: 'loopscope_queue_depth{instance="c", queue="thread_pool"}', values: 1x8 }
      - { series: 'loopscope_thread_pool_busy{instance="c"}', values: 3x8 }
      - { series: 'loopscope_thread_pool_size{instance="c"}', values: 4x8 }
      - { series: 'loopscope_workers{instance="c"}', values: 1x8 }
    alert_rule_test:
      - { alertname: LoopscopePoolFull, eval_time: 50s }
      - alertname: LoopscopePoolFull
        eval_time: 1m
        exp_alerts:
          - exp_labels: { instance: a, queue: thread_pool, severity: warning }
            exp_annotations:
              summary: Work on a has waited behind a full pool for a minute.
              description: File reads wait there too. Raise --pool-size, or add replicas.
      - { alertname: LoopscopePoolFull, eval_time: 1m20s }

  - name: one replica is down, and one restarts
    interval: 10s
    input_series:
      - { series: 'up{job="loopscope", instance="a"}', values: 1 0x7 }
      - { series: 'up{job="loopscope", instance="b"}', values: 1 0 0 1x5 }
    alert_rule_test:
      - { alertname: LoopscopeDown, eval_time: 1m }
      - alertname: LoopscopeDown
        eval_time: 1m10s
        exp_alerts:
          - exp_labels: { job: loopscope, instance: a, severity: critical }
            exp_annotations:
              summary: Prometheus has not been able to scrape a for a minute.
              description: The replica is down, or Prometheus has the wrong token.
