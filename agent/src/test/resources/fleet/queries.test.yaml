# Cases for `promtool test rules`. Each expr is a question of docs/fleet.md, which FleetPageIT replaces with its query.
# The host `fine` has every metric, and had its troubles over a day ago.
tests:
  - interval: 1m
    input_series:
      - {series: 'ktrail_capture_up{instance="fine"}', values: 1x1560}
      - {series: 'ktrail_capture_up{instance="disabled"}', values: 1x1560}
      - {series: 'ktrail_capture_up{instance="other-patch"}', values: 1x1560}
      - {series: 'ktrail_livepatch_enabled{instance="fine",patch="fix_42"}', values: 1x1560}
      - {series: 'ktrail_livepatch_enabled{instance="disabled",patch="fix_42"}', values: 1x100 0x1459}
      - {series: 'ktrail_livepatch_enabled{instance="other-patch",patch="fix_41"}', values: 1x1560}
      - {series: 'ktrail_unexpected_hooks{instance="fine"}', values: 0x1560}
      - {series: 'ktrail_unexpected_hooks{instance="hooked"}', values: 2x1560}
      - {series: 'ktrail_unexpected_hooks_added_total{instance="fine"}', values: 0x10 1x1549}
      - {series: 'ktrail_unexpected_hooks_added_total{instance="brief"}', values: 0x600 1x959}
      - {series: 'ktrail_missing_hooks{instance="fine"}', values: 0x1560}
      - {series: 'ktrail_missing_hooks{instance="unguarded"}', values: 1x1560}
      - {series: 'ktrail_unexpected_modules{instance="fine"}', values: 0x1560}
      - {series: 'ktrail_unexpected_modules{instance="foreign"}', values: 1x1560}
      - {series: 'ktrail_unexplained_text_bytes{instance="fine"}', values: 0x1560}
      - {series: 'ktrail_unexplained_text_bytes{instance="changed"}', values: 5x1560}
      - {series: 'ktrail_hidden_modules{instance="fine"}', values: 0x1560}
      - {series: 'ktrail_hidden_modules{instance="hiding"}', values: 1x1560}
      - {series: 'ktrail_lost_records_total{instance="fine",stream="changes"}', values: 0x10 4x1549}
      - {series: 'ktrail_lost_records_total{instance="fine",stream="samples"}', values: 0+9x1560}
      - {series: 'ktrail_lost_records_total{instance="lossy",stream="changes"}', values: 0x1530 7x29}
    promql_expr_test:
      - expr: have a hook that nobody expects?
        eval_time: 26h
        exp_samples: [{labels: 'ktrail_unexpected_hooks{instance="hooked"}', value: 2}]
      - expr: had one today, however briefly?
        eval_time: 26h
        exp_samples: [{labels: '{instance="brief"}', value: 1}]
      - expr: lack a hook that a rule requires?
        eval_time: 26h
        exp_samples: [{labels: 'ktrail_missing_hooks{instance="unguarded"}', value: 1}]
      - expr: lack a livepatch?
        eval_time: 26h
        exp_samples:
          - {labels: 'ktrail_capture_up{instance="disabled"}', value: 1}
          - {labels: 'ktrail_capture_up{instance="other-patch"}', value: 1}
      - expr: have a module that nobody expects?
        eval_time: 26h
        exp_samples: [{labels: 'ktrail_unexpected_modules{instance="foreign"}', value: 1}]
      - expr: have unexplained text?
        eval_time: 26h
        exp_samples: [{labels: 'ktrail_unexplained_text_bytes{instance="changed"}', value: 5}]
      - expr: have a hidden module?
        eval_time: 26h
        exp_samples: [{labels: 'ktrail_hidden_modules{instance="hiding"}', value: 1}]
      - expr: lost kernel changes?
        eval_time: 26h
        exp_samples: [{labels: '{instance="lossy",stream="changes"}', value: 7}]
