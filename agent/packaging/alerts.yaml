# Prometheus alert rules for ktrail. List this file under rule_files; it assumes no job name.
# `promtool test rules alerts.test.yaml` tests it.
groups:
  - name: ktrail-kernel
    rules:
      - alert: KtrailUnexpectedHook
        expr: ktrail_unexpected_hooks > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} has {{ $value }} kernel hook(s) that no rule expects"
          description: "`ktrail hooks /var/lib/ktrail` shows them and who made them. Add a rule to expected_hooks if they belong."

      # A hook that came and went between two scrapes. The gauge is absent while the recorder is behind.
      - alert: KtrailUnexpectedHookCameAndWent
        expr: increase(ktrail_unexpected_hooks_added_total[15m]) > 0 unless last_over_time(ktrail_unexpected_hooks[15m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} had a kernel hook that no rule expects"
          description: "`ktrail timeline /var/lib/ktrail --since -20m` shows it and who made it."

      # An agent's restart takes its hooks away for a moment.
      - alert: KtrailMissingHook
        expr: ktrail_missing_hooks > 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} lacks the hooks of {{ $value }} required rule(s)"
          description: "`ktrail hooks /var/lib/ktrail` names the rules, and `ktrail timeline` who took the hooks away."

      - alert: KtrailUnexpectedModule
        expr: ktrail_unexpected_modules > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} has {{ $value }} kernel module(s) that no rule expects"
          description: "`ktrail hooks /var/lib/ktrail` names them, and `ktrail timeline` who loaded them. Add a rule to expected_modules if they belong."

      - alert: KtrailUnexpectedModuleCameAndWent
        expr: increase(ktrail_unexpected_modules_loaded_total[15m]) > 0 unless last_over_time(ktrail_unexpected_modules[15m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} had a kernel module that no rule expects"
          description: "`ktrail timeline /var/lib/ktrail --since -20m` shows it and who loaded it."

      - alert: KtrailUnexplainedText
        expr: ktrail_unexplained_text_bytes > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $value }} byte(s) of kernel text on {{ $labels.instance }} changed without the kernel reporting it"
          description: "`ktrail verify /var/lib/ktrail` shows the old and new code. Copy the recording off the host first."

      - alert: KtrailHiddenModule
        expr: ktrail_hidden_modules > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} has {{ $value }} kernel module(s) that /proc/modules does not list"
          description: "`ktrail timeline /var/lib/ktrail` names them, and `ktrail hooks` what they hook. Copy the recording off the host first."

      - alert: KtrailFtraceOff
        expr: ktrail_ftrace_enabled == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "ftrace is off on {{ $labels.instance }}"
          description: "Hooks that ride on it do not run. Set kernel.ftrace_enabled=1; if ftrace has failed, only a reboot helps."

      # For a day after a patch is disabled or lost in a reboot, and for as long as no other patch is enabled; but not
      # if a newer patch has replaced it.
      # A recorder that is behind leaves the patch's gauge out too, which is no loss of the patch.
      - alert: KtrailLivepatchInactive
        expr: |
          (
            (max_over_time(ktrail_livepatch_enabled[1d]) == 1 unless ktrail_livepatch_enabled == 1)
            unless last_over_time(ktrail_livepatch_replaced[1d]) == 1
            and on (job, instance) ktrail_build_info
            unless on (job, instance) (ktrail_model_lag_seconds > 10 or ktrail_worker_up{worker=~"model|inventory"} == 0)
          )
          or (ktrail_livepatch_enabled == 0 unless on (job, instance) ktrail_livepatch_enabled == 1)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Livepatch {{ $labels.patch }} is not in effect on {{ $labels.instance }}"
          description: "Unless a newer kernel has the fix, load it again. `ktrail timeline /var/lib/ktrail` shows when it went."

      - alert: KtrailLivepatchStuck
        expr: ktrail_livepatch_in_transition == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Livepatch {{ $labels.patch }} has been in transition on {{ $labels.instance }} for 15 minutes"
          description: "Some tasks still run the other code. /proc/*/task/*/patch_state tells which."

  - name: ktrail-coverage
    rules:
      - alert: KtrailDown
        expr: (up == 0 and on (job, instance) last_over_time(ktrail_capture_up[1d])) or ktrail_capture_up == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "ktrail is not recording on {{ $labels.instance }}, or cannot be scraped"
          description: "See `systemctl status ktrail` and `ktrail doctor`."

      - alert: KtrailWorkerDown
        expr: ktrail_worker_up == 0
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "ktrail's {{ $labels.worker }} worker is stalled or dead on {{ $labels.instance }}"
          description: "/readyz and `journalctl -u ktrail` say what is not being done meanwhile."

      - alert: KtrailModelLagging
        expr: ktrail_model_lag_seconds > 10
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "ktrail's view of hooks is {{ $value | humanizeDuration }} old on {{ $labels.instance }}"
          description: "The hook and text gauges are absent until it catches up, so their alerts cannot fire."

      # Raise the bound if verify_interval is over ten minutes.
      - alert: KtrailTextNotVerified
        expr: time() - ktrail_last_verify_timestamp_seconds > 1800
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Kernel text on {{ $labels.instance }} was last verified {{ $value | humanizeDuration }} ago"
          description: "verify_interval was set to 0, /proc/kcore has become unreadable, or the inventory worker is down."

      - alert: KtrailRecordsLost
        expr: sum without (reason) (increase(ktrail_lost_records_total[10m])) > 0
        labels:
          severity: warning
        annotations:
          summary: "ktrail lost records of the {{ $labels.stream }} stream on {{ $labels.instance }}"
          description: "`ktrail info /var/lib/ktrail` lists the gaps. Raise the ring size, or narrow the probes."

      - alert: KtrailUncoveredCpu
        expr: ktrail_uncovered_cpus > 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "ktrail cannot watch {{ $value }} online CPU(s) of {{ $labels.instance }}"
          description: "Changes made on them go unseen. `journalctl -u ktrail` tells why their events could not be opened."

      - alert: KtrailStoreFailing
        expr: ktrail_store_up == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "ktrail cannot write its recording on {{ $labels.instance }}"
          description: "The disk is full, frozen, read-only or gone. Metrics stay current, and storing resumes once that is mended."

      - alert: KtrailProbeDetached
        expr: ktrail_probe_attached == 0 unless ktrail_probe_paused == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.probe }} is not attached on {{ $labels.instance }}"
          description: "It fires faster than max_rate, or its module or file is gone. See `journalctl -u ktrail`."

      - alert: KtrailConfigRejected
        expr: ktrail_config_last_reload_successful == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "ktrail refused its new configuration on {{ $labels.instance }}"
          description: "It runs on with the old one, but would not start again. `ktrail doctor --passive --config /etc/ktrail/ktrail.yaml` names the fault."

  - name: ktrail-ship
    rules:
      - alert: KtrailShipDown
        expr: up == 0 and on (job, instance) last_over_time(ktrail_ship_lag_seconds[1d])
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "ktrail is not shipping on {{ $labels.instance }}, or cannot be scraped"
          description: "See `systemctl status ktrail-ship`. Nothing is lost while retention still holds it."

      - alert: KtrailShipLagging
        expr: ktrail_ship_lag_seconds > 600
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} is {{ $value | humanizeDuration }} behind in shipping"
          description: "Nothing is lost while retention still holds it. Check the destination and the shipper's log."

      - alert: KtrailShipFailing
        expr: increase(ktrail_ship_failures_total[5m]) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} keeps failing to ship"
          description: "The shipper's log has the destination's answer."
