# Example Prometheus rules. They assume one installation, scraped as job="hookline".
groups:
  - name: hookline
    rules:
      - alert: HooklineDown
        expr: up{job="hookline"} == 0 or absent(up{job="hookline"})
        for: 2m
        labels: {severity: page}
        annotations:
          summary: Hookline cannot be scraped.
      - alert: HooklineNotReady
        expr: hookline_ready == 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} cannot reach its database, or cannot write to it."
          description: Check the database and its free disk space. /readyz and the log give the cause.
      - alert: HooklineResolverIsDown
        expr: hookline_resolver_down == 1
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} gets no answer from its DNS resolver, so deliveries wait."
      - alert: HooklineCertificateExpires
        # Lower this for certificates that last under a month.
        expr: hookline_certificate_expiry_timestamp_seconds - time() < 7 * 86400
        for: 15m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} has no certificate, or one with under a week left."
          description: Its log says why a new one was not loaded or issued.
      - alert: HooklineRefusesPublishes
        expr: sum(rate(hookline_publishes_refused_total{status=~"5.."}[5m])) > 0
        for: 10m
        labels: {severity: page}
        annotations:
          summary: Publishing keeps being refused for overload or a fault.
      - alert: HooklineCannotReachANode
        expr: hookline_peers_unreachable > 0
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.instance }} cannot hand publishes to another node, so they cost the database more."
          description: Its log names the address and the cause. Check --listen, --peer-address and the firewall.
      - alert: HooklineThrottlesAWorkspace
        expr: sum by (instance, resource) (increase(hookline_refusals_total[10m])) > 0
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.instance }} has refused or held back work for lack of {{ $labels.resource }}."
          description: GET /v1/overview on that node names the workspace.
      - alert: HooklinePoolIsNearlyFull
        # One workspace alone can hold three quarters of most pools.
        expr: avg_over_time(hookline_pool_fullness_ratio[5m]) > 0.7
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.instance }} keeps over 70% of its {{ $labels.resource }} in use."
      - alert: HooklineOutboxIsLate
        expr: max(hookline_outbox_oldest_age_seconds) > 60 and max(hookline_outbox_waiting) > 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: An event has waited in the outbox for over a minute.
      - alert: HooklineIntakeIsDown
        expr: hookline_intake_up == 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} cannot publish from the intake {{ $labels.intake }}."
          description: GET /v1/overview on that node gives the cause.
      - alert: HooklineDeliveriesAreLate
        expr: max(hookline_oldest_due_delivery_age_seconds) > 900 and max(hookline_paused) == 0
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: A delivery has been due for over 15 minutes.
          description: An endpoint that is paused, rate-limited, ordered or slow also causes this. See GET /v1/deliveries?status=pending.
      - alert: HooklineMostAttemptsFail
        expr: |
          sum(rate(hookline_attempts_total{outcome!="success"}[10m])) / sum(rate(hookline_attempts_total[10m])) > 0.5
          and sum(rate(hookline_attempts_total[10m])) > 1
        for: 15m
        labels: {severity: page}
        annotations:
          summary: More than half of all attempts fail.
          description: When one cause dominates over many endpoints, look at this side's DNS, proxy and certificates.
      - alert: HooklineLogsErrors
        expr: increase(hookline_errors_total[10m]) > 0
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.instance }} has written an error to its log."
      - alert: HooklineIsSlow
        expr: histogram_quantile(0.5, sum by (le) (rate(hookline_delivery_latency_seconds_bucket[10m]))) > 10
        for: 30m
        labels: {severity: ticket}
        annotations:
          summary: The median delivery arrives over 10 seconds after it was published.
      - alert: HooklineLeftPaused
        expr: max(hookline_paused) == 1
        for: 30m
        labels: {severity: ticket}
        annotations:
          summary: The whole server has been paused for 30 minutes.
      - alert: HooklineIsShortOfFiles
        expr: process_open_fds{job="hookline"} / process_max_fds{job="hookline"} > 0.8
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.instance }} uses over 80% of its file descriptors."
