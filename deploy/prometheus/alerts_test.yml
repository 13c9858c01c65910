# promtool test rules alerts_test.yml
rule_files: [alerts.yml]
tests:
  - name: a node that is well, after one bad moment, raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="pith"}', values: 1x40}
      - {series: pith_database_up, values: 1x40}
      - {series: 'pith_answers_total{area="visit", status="302"}', values: 0+1000x40}
      - {series: 'pith_answers_total{area="visit", status="404"}', values: 0+1000x40}
      - {series: 'pith_answers_total{area="visit", status="503"}', values: 0+1x40}
      - {series: 'pith_store_failures_total{kind="transaction"}', values: 0x38 1x2}
      - {series: pith_clicks_dropped_total, values: 7x40}
      - {series: pith_feed_lag_seconds, values: 0.2x39 3}
      - {series: 'pith_answer_seconds_bucket{area="visit", le="0.25"}', values: 0+999x40}
      - {series: 'pith_answer_seconds_bucket{area="visit", le="1"}', values: 0+1000x40}
      - {series: 'pith_answer_seconds_bucket{area="visit", le="+Inf"}', values: 0+1000x40}
      - {series: pith_click_queue, values: 10x40}
      - {series: pith_click_queue_limit, values: 100x40}
      - {series: pith_click_backlog, values: 500x40}
      - {series: 'pith_filter_state{state="ready"}', values: 1x40}
      - {series: 'pith_filter_state{state="overfull"}', values: 0x40}
      - {series: 'pith_key_space_fill_ratio{longest="false"}', values: 1x40}
      - {series: 'pith_key_space_fill_ratio{longest="true"}', values: 0.1x40}
      - {series: pith_task_failing, values: 0x40}
      - {series: pith_certificate_failing, values: 0x35 1x4}
      - {series: pith_webhook_failing, values: 0x35 1x4}
      - {series: pith_webhook_dropped_total, values: 7x40}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 40m, exp_samples: []}

  - name: each fault raises its alert once
    interval: 1m
    input_series:
      - {series: 'up{job="pith"}', values: 0x40}
      - {series: 'pith_database_up{instance="a"}', values: 0x40}
      - {series: 'pith_feed_lag_seconds{instance="a"}', values: 0+60x40}
      - {series: 'pith_database_up{instance="b"}', values: 1x40}
      - {series: 'pith_feed_lag_seconds{instance="b"}', values: 3x40}
      - {series: 'pith_answers_total{area="visit", status="302"}', values: 0+1000x40}
      - {series: 'pith_answers_total{area="visit", status="503"}', values: 0+20x40}
      - {series: 'pith_store_failures_total{kind="transaction"}', values: 0+1x40}
      - {series: pith_clicks_dropped_total, values: 0x38 1x1}
      - {series: 'pith_answer_seconds_bucket{area="visit", le="0.25"}', values: 0+900x40}
      - {series: 'pith_answer_seconds_bucket{area="visit", le="1"}', values: 0+1000x40}
      - {series: 'pith_answer_seconds_bucket{area="visit", le="+Inf"}', values: 0+1000x40}
      - {series: pith_click_queue, values: 60x40}
      - {series: pith_click_queue_limit, values: 100x40}
      - {series: 'pith_click_backlog{instance="a"}', values: 2000000x40}
      - {series: 'pith_click_backlog{instance="b"}', values: 2000000x40}
      - {series: 'pith_filter_state{state="overfull"}', values: 1x40}
      - {series: 'pith_key_space_fill_ratio{longest="true"}', values: 0.6x40}
      - {series: pith_task_failing, values: 1x40}
      - {series: 'pith_certificate_failing{host="old.example", instance="a"}', values: 1x40}
      - {series: 'pith_certificate_failing{host="old.example", instance="b"}', values: 1x40}
      - {series: 'pith_certificate_failing{host="new.example", instance="a"}', values: 1x40}
      - {series: pith_webhook_failing, values: 1x40}
      - {series: pith_webhook_dropped_total, values: 0+1x40}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="PithDown"}', value: 1}
          - {labels: '{alertname="PithDatabaseDown"}', value: 1}
          - {labels: '{alertname="PithVisitsFailing"}', value: 1}
          - {labels: '{alertname="PithWritesFailing"}', value: 1}
          - {labels: '{alertname="PithClicksDropped"}', value: 1}
          - {labels: '{alertname="PithStale"}', value: 1}
          - {labels: '{alertname="PithVisitsSlow"}', value: 1}
          - {labels: '{alertname="PithClickQueueFilling"}', value: 1}
          - {labels: '{alertname="PithReportsBehind"}', value: 1}
          - {labels: '{alertname="PithFilterNotGuarding"}', value: 1}
          - {labels: '{alertname="PithKeySpaceFilling"}', value: 1}
          - {labels: '{alertname="PithTaskFailing"}', value: 1}
          - {labels: '{alertname="PithCertificateFailing"}', value: 2}
          - {labels: '{alertname="PithWebhookFailing"}', value: 1}
          - {labels: '{alertname="PithWebhookEventsDropped"}', value: 1}
