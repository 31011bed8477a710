# Cases for `promtool test rules`.
rule_files: [../../../docs/alerts.yml]
tests:
  - name: a refusal raises an alert, which then clears
    interval: 1m
    input_series:
      - {series: 'hookline_refusals_total{instance="a",resource="requests"}', values: 0x5 1x30}
      - {series: 'hookline_refusals_total{instance="a",resource="body_memory"}', values: 0x36}
    alert_rule_test:
      - {alertname: HooklineThrottlesAWorkspace, eval_time: 5m}
      - alertname: HooklineThrottlesAWorkspace
        eval_time: 7m
        exp_alerts:
          - exp_labels: {instance: a, resource: requests, severity: ticket}
            exp_annotations:
              summary: a has refused or held back work for lack of requests.
              description: GET /v1/overview on that node names the workspace.
      - {alertname: HooklineThrottlesAWorkspace, eval_time: 20m}

  - name: a lone workspace at its share raises an alert, and a burst does not
    interval: 1m
    input_series:
      - {series: 'hookline_pool_fullness_ratio{instance="a",resource="requests"}', values: 0.75x15}
      - {series: 'hookline_pool_fullness_ratio{instance="a",resource="body_memory"}', values: 0x8 0.9 0x6}
    alert_rule_test:
      - alertname: HooklinePoolIsNearlyFull
        eval_time: 10m
        exp_alerts:
          - exp_labels: {instance: a, resource: requests, severity: ticket}
            exp_annotations: {summary: a keeps over 70% of its requests in use.}

  - name: a stuck outbox raises an alert
    interval: 1m
    input_series:
      - {series: 'hookline_outbox_waiting{instance="a"}', values: 1000x20}
      - {series: 'hookline_outbox_oldest_age_seconds{instance="a"}', values: 1x9 1+60x10}
    alert_rule_test:
      - {alertname: HooklineOutboxIsLate, eval_time: 10m}
      - alertname: HooklineOutboxIsLate
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations: {summary: An event has waited in the outbox for over a minute.}

  - name: a dead broker raises an alert, and a reconnection does not
    interval: 1m
    input_series:
      - {series: 'hookline_intake_up{instance="a",intake="orders"}', values: 1x4 0x10}
      - {series: 'hookline_intake_up{instance="a",intake="billing"}', values: 1x9 0 0 1x3}
    alert_rule_test:
      - {alertname: HooklineIntakeIsDown, eval_time: 8m}
      - alertname: HooklineIntakeIsDown
        eval_time: 11m
        exp_alerts:
          - exp_labels: {instance: a, intake: orders, severity: page}
            exp_annotations:
              summary: a cannot publish from the intake orders.
              description: GET /v1/overview on that node gives the cause.

  - name: a certificate that is missing or about to expire raises an alert
    interval: 1m
    input_series:
      - {series: 'hookline_certificate_expiry_timestamp_seconds{instance="six days"}', values: 518400x20}
      - {series: 'hookline_certificate_expiry_timestamp_seconds{instance="eight days"}', values: 691200x20}
    alert_rule_test:
      - alertname: HooklineCertificateExpires
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: six days, severity: page}
            exp_annotations:
              summary: six days has no certificate, or one with under a week left.
              description: Its log says why a new one was not loaded or issued.
