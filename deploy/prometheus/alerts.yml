# Name this file under rule_files in prometheus.yml, and call the scrape job "pith".
# docs/guides/monitoring.md says what to do about each alert.
groups:
  - name: pith
    rules:
      - alert: PithDown
        expr: up{job="pith"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer scrapes."

      - alert: PithDatabaseDown
        expr: pith_database_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot read its database. Only cached links redirect."

      - alert: PithVisitsFailing
        expr: |
          sum without (status) (rate(pith_answers_total{area="visit", status=~"5.."}[5m]))
            / sum without (status) (rate(pith_answers_total{area="visit"}[5m])) > 0.01
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the visits to {{ $labels.instance }} get an error."

      - alert: PithWritesFailing
        expr: rate(pith_store_failures_total{kind="transaction"}[2m]) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write to its database. The disk may be full."

      - alert: PithClicksDropped
        expr: increase(pith_clicks_dropped_total[10m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is dropping clicks."

      - alert: PithStale
        expr: pith_feed_lag_seconds > 1 and pith_database_up == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "Edits take {{ $value | humanizeDuration }} to reach {{ $labels.instance }}, and should take under a second."

      - alert: PithVisitsSlow
        expr: histogram_quantile(0.99, rate(pith_answer_seconds_bucket{area="visit"}[5m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One visit to {{ $labels.instance }} in a hundred takes over {{ $value | humanizeDuration }}."

      - alert: PithClickQueueFilling
        expr: pith_click_queue / pith_click_queue_limit > 0.5
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "The click queue of {{ $labels.instance }} is {{ $value | humanizePercentage }} full."

      # Figures that come from the database are the same on every node, and so alert once.
      - alert: PithReportsBehind
        expr: max without (instance) (pith_click_backlog) > 1000000
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanize }} stored clicks are not in the reports yet."

      - alert: PithFilterNotGuarding
        expr: pith_filter_state{state=~"loading|overfull"} == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The Bloom filter of {{ $labels.instance }} is {{ $labels.state }}, so unknown keys reach the database."

      - alert: PithKeySpaceFilling
        expr: max without (instance) (pith_key_space_fill_ratio{longest="true"}) > 0.5
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the longest keys are taken."

      - alert: PithTaskFailing
        expr: pith_task_failing == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} fails at {{ $labels.task }}."

      # One alert for each domain, so that silencing a retired domain hides no other.
      - alert: PithCertificateFailing
        expr: max without (instance) (pith_certificate_failing) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The certificate for {{ $labels.host }} cannot be ordered or renewed."

      - alert: PithWebhookFailing
        expr: max without (instance) (pith_webhook_failing) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The receiver of webhook {{ $labels.webhook }} accepts nothing."

      - alert: PithWebhookEventsDropped
        expr: max without (instance) (increase(pith_webhook_dropped_total[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "The backlog of webhook {{ $labels.webhook }} is full, and its oldest events are being dropped."
