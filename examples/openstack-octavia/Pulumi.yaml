name: openstack-octavia
runtime: yaml
description: Three control planes behind an Octavia load balancer with one floating IP

resources:
  cluster:
    type: hatalos:HATalosCluster
    properties:
      talosVersion: v1.12.6
      kubernetesVersion: 1.34.3
      openstack: { externalNetwork: public }
      controlPlanes: [{ name: cp, count: 3, size: m1.medium }]
      workers: [{ name: general, count: 2, size: m1.medium }]
      access: { kubernetesCidrs: [198.51.100.0/24], talosCidrs: [198.51.100.7] }

outputs:
  kubeconfig: ${cluster.kubeconfig}
  talosconfig: ${cluster.talosconfig}
  secrets: ${cluster.secrets}
  nodes: ${cluster.nodes}
  endpoints: ${cluster.endpoints}
