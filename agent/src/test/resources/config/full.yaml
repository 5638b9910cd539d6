# Every key, as in the café's fleet.
store:
  path: /var/lib/ktrail
  group: adm
retention:
  max_size: 1G
  max_age: 30d
listen: 127.0.0.1:9977
ring_size: 512K
change_ring_size: 2M
reconcile_interval: 5s
verify_interval: 2m
max_rate: 50000
stacks: true
cgroup: /sys/fs/cgroup/app.slice
quiet: false
probes:
  - kprobe:vfs_mkdir
  - uprobe:/usr/bin/app:handle(fd:s32,len:u64)
  - probe: tracepoint:signal:signal_generate
    filter: sig == 9 && comm ~ "ba*"
    paused: true
expected_hooks:
  - function: "tcp_*"
    mechanism: bpf
    owner: kernel
    exe: /usr/bin/agent
  - mechanism: livepatch
