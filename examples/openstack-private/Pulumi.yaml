name: openstack-private
runtime: yaml
description: A cluster without any public address, on a subnet that already exists

config:
  subnetId: { type: string }

resources:
  cluster:
    type: hatalos:HATalosCluster
    properties:
      talosVersion: v1.12.6
      kubernetesVersion: 1.34.3
      openstack: { subnetId: "${subnetId}" }
      endpoint: { public: false }
      controlPlanes: [{ name: cp, count: 3, size: m1.medium }]
      workers: [{ name: general, count: 2, size: m1.medium }]
      # The subnet itself is always admitted. Add the range that you come from, such as your VPN's.
      access: { kubernetesCidrs: [198.51.100.0/24], talosCidrs: [198.51.100.7] }

outputs:
  kubeconfig: ${cluster.kubeconfig}
  talosconfig: ${cluster.talosconfig}
  secrets: ${cluster.secrets}
  nodes: ${cluster.nodes}
  endpoints: ${cluster.endpoints}
