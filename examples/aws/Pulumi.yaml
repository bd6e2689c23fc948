name: aws-nlb
description: Three control planes and two workers on AWS, dual-stack, behind Network Load Balancers
runtime: yaml

resources:
  cluster:
    type: hatalos:HATalosCluster
    properties:
      talosVersion: v1.12.6
      kubernetesVersion: 1.34.3
      aws: { dualStack: true }
      controlPlanes: [{ name: cp, count: 3, size: m6i.large }]
      workers: [{ name: general, count: 2, size: m7g.large }]
      access: { kubernetesCidrs: [198.51.100.0/24, "2001:db8:100::/48"], talosCidrs: [198.51.100.7] }

outputs:
  kubeconfig: ${cluster.kubeconfig}
  talosconfig: ${cluster.talosconfig}
  secrets: ${cluster.secrets}
  endpoints: ${cluster.endpoints}
  nodes: ${cluster.nodes}
  vpcId: ${cluster.networkId}
