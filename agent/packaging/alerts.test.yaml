# Each case has a host that must alert ("bad") beside one that must not, and looks before, during and after.
rule_files:
  - alerts.yaml
evaluation_interval: 1m

tests:
  - name: unexpected hooks, lasting and brief
    interval: 1m
    input_series:
      - {series: 'ktrail_unexpected_hooks{instance="bad"}', values: 0 0 2 2 0x30}
      - {series: 'ktrail_unexpected_hooks_added_total{instance="bad"}', values: 0 0 2x32}
      - {series: 'ktrail_unexpected_hooks{instance="behind"}', values: 0 0 0 1 stale}
      - {series: 'ktrail_unexpected_hooks_added_total{instance="behind"}', values: 0 0 0 1x5}
      - {series: 'ktrail_unexpected_hooks{instance="good"}', values: 0x34}
      - {series: 'ktrail_unexpected_hooks_added_total{instance="good"}', values: 7x34}
    alert_rule_test:
      - {eval_time: 1m, alertname: KtrailUnexpectedHook}
      - eval_time: 2m
        alertname: KtrailUnexpectedHook
        exp_alerts:
          - exp_labels: {instance: bad, severity: critical}
            exp_annotations:
              summary: bad has 2 kernel hook(s) that no rule expects
              description: "`ktrail hooks /var/lib/ktrail` shows them and who made them. Add a rule to expected_hooks if they belong."
      - {eval_time: 3m, alertname: KtrailUnexpectedHookCameAndWent}
      - {eval_time: 4m, alertname: KtrailUnexpectedHook}
      - {eval_time: 20m, alertname: KtrailUnexpectedHookCameAndWent}
    promql_expr_test:
      - eval_time: 5m
        expr: &firing count by (alertname, instance, patch, probe, stream, worker) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="KtrailUnexpectedHookCameAndWent", instance="bad"}', value: 1}

  - name: a missing hook, but not a restarting agent, and modules, lasting and brief
    interval: 1m
    input_series:
      - {series: 'ktrail_missing_hooks{instance="bad"}', values: 0 1 1 1 0}
      - {series: 'ktrail_missing_hooks{instance="restarting"}', values: 0 0 1 1 0}
      - {series: 'ktrail_unexpected_modules{instance="bad"}', values: 0 0 0 1 0}
      - {series: 'ktrail_unexpected_modules_loaded_total{instance="bad"}', values: 0 0 0 1 1}
      - {series: 'ktrail_unexpected_modules{instance="good"}', values: 0x4}
      - {series: 'ktrail_unexpected_modules_loaded_total{instance="good"}', values: 3x4}
    promql_expr_test:
      - {eval_time: 2m, expr: *firing}
      - eval_time: 3m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="KtrailMissingHook", instance="bad"}', value: 1}
          - {labels: '{alertname="KtrailUnexpectedModule", instance="bad"}', value: 1}
      - eval_time: 4m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="KtrailUnexpectedModuleCameAndWent", instance="bad"}', value: 1}

  - name: unexplained text
    interval: 1m
    input_series:
      - {series: 'ktrail_unexplained_text_bytes{instance="bad"}', values: 0 1 0}
      - {series: 'ktrail_unexplained_text_bytes{instance="good"}', values: 0 0 0}
    promql_expr_test:
      - {eval_time: 0m, expr: *firing}
      - eval_time: 1m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="KtrailUnexplainedText", instance="bad"}', value: 1}
      - {eval_time: 2m, expr: *firing}

  - name: a hidden module
    interval: 1m
    input_series:
      - {series: 'ktrail_hidden_modules{instance="bad"}', values: 0 1 0}
      - {series: 'ktrail_hidden_modules{instance="good"}', values: 0 0 0}
    promql_expr_test:
      - {eval_time: 0m, expr: *firing}
      - eval_time: 1m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="KtrailHiddenModule", instance="bad"}', value: 1}
      - {eval_time: 2m, expr: *firing}

  - name: ftrace off, store failing and uncovered CPUs, but not for a moment
    interval: 1m
    input_series:
      - {series: 'ktrail_ftrace_enabled{instance="bad"}', values: 1 0 0 0 1}
      - {series: 'ktrail_ftrace_enabled{instance="blip"}', values: 1 1 1 0 1}
      - {series: 'ktrail_store_up{instance="bad"}', values: 1 0 0 0 1}
      - {series: 'ktrail_store_up{instance="blip"}', values: 1 1 1 0 1}
      - {series: 'ktrail_uncovered_cpus{instance="bad"}', values: 0 1 1 1 0}
      - {series: 'ktrail_uncovered_cpus{instance="blip"}', values: 0 0 1 1 0}
    promql_expr_test:
      - {eval_time: 1m, expr: *firing}
      - eval_time: 3m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="KtrailFtraceOff", instance="bad"}', value: 1}
          - {labels: '{alertname="KtrailStoreFailing", instance="bad"}', value: 1}
          - {labels: '{alertname="KtrailUncoveredCpu", instance="bad"}', value: 1}
      - {eval_time: 4m, expr: *firing}

  - name: livepatches that are disabled, lost in a reboot or stuck, but not one that is replaced
    interval: 1m
    input_series:
      - {series: 'ktrail_livepatch_enabled{instance="good", patch="fix"}', values: 1x1500}
      - {series: 'ktrail_livepatch_enabled{instance="disabled", patch="fix"}', values: 1 0x1499}
      - {series: 'ktrail_livepatch_enabled{instance="rebooted", patch="fix"}', values: 1 stale}
      - {series: 'ktrail_build_info{instance="rebooted"}', values: 1x1500}
      - {series: 'ktrail_livepatch_enabled{instance="retired", patch="fix"}', values: 1 stale}
      - {series: 'ktrail_livepatch_enabled{instance="unrelated", patch="fix"}', values: 1 0x1499}
      - {series: 'ktrail_livepatch_enabled{instance="unrelated", patch="fix2"}', values: _ 1x1499}
      - {series: 'ktrail_build_info{instance="unrelated"}', values: 1x1500}
      - {series: 'ktrail_livepatch_replaced{instance="unrelated", patch="fix"}', values: 0x1500}
      # The old patch's series end with a reboot.
      - {series: 'ktrail_livepatch_enabled{instance="upgraded", patch="fix"}', values: 1 0x8 stale}
      - {series: 'ktrail_livepatch_replaced{instance="upgraded", patch="fix"}', values: 0 1x8 stale}
      - {series: 'ktrail_livepatch_enabled{instance="upgraded", patch="fix2"}', values: _ 1x1499}
      - {series: 'ktrail_build_info{instance="upgraded"}', values: 1x1500}
      - {series: 'ktrail_livepatch_in_transition{instance="stuck", patch="fix"}', values: 1x20 0}
      - {series: 'ktrail_livepatch_in_transition{instance="good", patch="fix"}', values: 1 1 0x20}
    promql_expr_test:
      - {eval_time: 5m, expr: *firing}
      - eval_time: 16m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="KtrailLivepatchInactive", instance="disabled", patch="fix"}', value: 1}
          - {labels: '{alertname="KtrailLivepatchInactive", instance="rebooted", patch="fix"}', value: 1}
          - {labels: '{alertname="KtrailLivepatchInactive", instance="unrelated", patch="fix"}', value: 1}
          - {labels: '{alertname="KtrailLivepatchStuck", instance="stuck", patch="fix"}', value: 1}
      - eval_time: 1450m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="KtrailLivepatchInactive", instance="disabled", patch="fix"}', value: 1}

  - name: loss, but not old loss or a restart
    interval: 1m
    input_series:
      - {series: 'ktrail_lost_records_total{instance="bad", stream="changes", reason="ring_full"}', values: 0 0 9x20}
      - {series: 'ktrail_lost_records_total{instance="bad", stream="changes", reason="store_failed"}', values: 0 0 4x20}
      - {series: 'ktrail_lost_records_total{instance="bad", stream="samples", reason="ring_full"}', values: 0x22}
      - {series: 'ktrail_lost_records_total{instance="good", stream="changes", reason="ring_full"}', values: 5 5 0x20}
    promql_expr_test:
      - {eval_time: 1m, expr: *firing}
      - eval_time: 3m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="KtrailRecordsLost", instance="bad", stream="changes"}', value: 1}
      - {eval_time: 15m, expr: *firing}

  - name: a recorder that is dead or wedged, and a dead shipper, but not another exporter
    interval: 1m
    input_series:
      - {series: 'up{job="k", instance="dead"}', values: 1 0x10 1}
      - {series: 'ktrail_capture_up{job="k", instance="dead"}', values: 1 stale}
      - {series: 'up{job="k", instance="shipper"}', values: 1 0x10 1}
      - {series: 'ktrail_build_info{job="k", instance="shipper", version="1"}', values: 1 stale}
      - {series: 'ktrail_ship_lag_seconds{job="k", instance="shipper"}', values: 0 stale}
      - {series: 'ktrail_capture_up{job="k", instance="wedged"}', values: 1 0x10 1}
      - {series: 'up{job="node", instance="dead"}', values: 0x12}
    promql_expr_test:
      - {eval_time: 5m, expr: *firing}
      - eval_time: 7m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="KtrailDown", instance="dead"}', value: 1}
          - {labels: '{alertname="KtrailDown", instance="wedged"}', value: 1}
          - {labels: '{alertname="KtrailShipDown", instance="shipper"}', value: 1}
      - {eval_time: 12m, expr: *firing}

  - name: a detached probe, but not a paused one, and a refused configuration
    interval: 1m
    input_series:
      - {series: 'ktrail_probe_attached{instance="bad", probe="kprobe:a"}', values: 0x20 1}
      - {series: 'ktrail_probe_paused{instance="bad", probe="kprobe:a"}', values: 0x21}
      - {series: 'ktrail_probe_attached{instance="bad", probe="kprobe:b"}', values: 0x21}
      - {series: 'ktrail_probe_paused{instance="bad", probe="kprobe:b"}', values: 1x21}
      - {series: 'ktrail_config_last_reload_successful{instance="bad"}', values: 0x20 1}
      - {series: 'ktrail_config_last_reload_successful{instance="good"}', values: 1x21}
    promql_expr_test:
      - {eval_time: 4m, expr: *firing}
      - eval_time: 16m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="KtrailProbeDetached", instance="bad", probe="kprobe:a"}', value: 1}
          - {labels: '{alertname="KtrailConfigRejected", instance="bad"}', value: 1}
      - {eval_time: 21m, expr: *firing}

  - name: a shipper that lags and fails, but not for one retry
    interval: 1m
    input_series:
      - {series: 'ktrail_ship_lag_seconds{instance="bad"}', values: 0+60x20 0x10}
      - {series: 'ktrail_ship_failures_total{instance="bad"}', values: 0+3x20 60x10}
      - {series: 'ktrail_ship_lag_seconds{instance="good"}', values: 0 30 0x29}
      - {series: 'ktrail_ship_failures_total{instance="good"}', values: 0x14 1x16}
    promql_expr_test:
      - {eval_time: 9m, expr: *firing}
      - eval_time: 17m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="KtrailShipLagging", instance="bad"}', value: 1}
          - {labels: '{alertname="KtrailShipFailing", instance="bad"}', value: 1}
      - {eval_time: 30m, expr: *firing}

  - name: a worker down, a model behind and text not verified, none of which is a lost livepatch
    interval: 1m
    input_series:
      - {series: 'ktrail_build_info{instance="bad"}', values: 1x45}
      - {series: 'ktrail_livepatch_enabled{instance="bad", patch="fix"}', values: 1 stale _x38 1x5}
      - {series: 'ktrail_worker_up{instance="bad", worker="model"}', values: 1 0x38 1x5}
      - {series: 'ktrail_worker_up{instance="blip", worker="store"}', values: 1x37 0 1x6}
      - {series: 'ktrail_model_lag_seconds{instance="bad"}', values: 2+60x39 2x5}
      - {series: 'ktrail_model_lag_seconds{instance="blip"}', values: 2x35 60 120 180 2x6}
      - {series: 'ktrail_last_verify_timestamp_seconds{instance="bad"}', values: 0x39 2400x5}
      - {series: 'ktrail_last_verify_timestamp_seconds{instance="blip"}', values: 0+60x45}
    promql_expr_test:
      - {eval_time: 1m, expr: *firing}
      - eval_time: 38m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="KtrailWorkerDown", instance="bad", worker="model"}', value: 1}
          - {labels: '{alertname="KtrailModelLagging", instance="bad"}', value: 1}
          - {labels: '{alertname="KtrailTextNotVerified", instance="bad"}', value: 1}
      - {eval_time: 41m, expr: *firing}
