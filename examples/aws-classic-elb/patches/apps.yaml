machine:
  nodeLabels:
    example.com/workload: apps
