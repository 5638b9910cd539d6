# ktrail's configuration. Check a change with `ktrail doctor --passive --config /etc/ktrail/ktrail.yaml`,
# then apply it with `systemctl reload ktrail`. Keys marked (restart) need `systemctl restart ktrail`.
# Keys that are commented out show their default, or an example. Command-line flags override this file.

store:
  # The recording's directory. (restart)
  path: /var/lib/ktrail
  # A group that may read the recording, which holds kernel addresses. (restart)
  #group: ktrail

retention:
  # Samples are pruned first and kernel changes last. K, M and G are binary.
  max_size: 1G
  #max_age: 30d

# Serves /metrics, /healthz and /readyz, without authentication. ":9977" is every interface. (restart)
listen: 127.0.0.1:9977

# How often the kernel's own hook lists are read, and its code is verified. 0 is never.
#reconcile_interval: 10s
#verify_interval: 60s

# Ring sizes for each CPU: kernel changes, and probe hits. (restart)
#change_ring_size: 4M
#ring_size: 8M

# Hooks that belong on this host. Any other counts in ktrail_unexpected_hooks and is marked in the timeline.
# `ktrail hooks --as-rules` writes a rule for each of today's agents, and `ktrail hooks --config FILE` tries rules out.
# `expected_hooks: []` expects none at all. A required rule that nothing matches counts in ktrail_missing_hooks.
#expected_hooks:
#  - {mechanism: livepatch, owner: "livepatch_*", required: true}
#  - {unit: agent.service}

# Modules that belong on this host. Any other counts in ktrail_unexpected_modules.
#expected_modules:
#  - {in_tree: true}
#  - {name: "livepatch_*"}

# No probe is attached unless it is listed here.
#probes:
#  - kprobe:do_init_module
#  - probe: tracepoint:signal:signal_generate
#    filter: sig == 9
#  - probe: kretprobe:vfs_fsync
#    paused: true

# A probe that fires more often than this in a second is closed for a while. 0 is no limit.
#max_rate: 100000

# Record a call stack with each hit. (restart)
#stacks: false
