bpf:
  root: /sys/fs/bpf
