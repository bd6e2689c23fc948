name: openstack-multi-region
runtime: yaml
description: One dual-stack cluster across two OpenStack regions, without a load balancer service

resources:
  cluster:
    type: hatalos:HATalosCluster
    properties:
      clusterName: prod
      talosVersion: v1.12.6
      kubernetesVersion: 1.34.3
      openstack:
        externalNetwork: Ext-Net
        sharedNetwork: vrack
        regions:
          - { name: RegionOne, number: 1 }
          - { name: RegionTwo, number: 2 }
      network:
        nodeCidrs: [172.16.0.0/16, "fd60:172:16::/56"]
      controlPlanes:
        - { name: cp-one, region: RegionOne, count: 3, size: m1.medium }
      workers:
        - { name: web-one, region: RegionOne, count: 1, size: m1.small, public: true }
        - { name: apps-one, region: RegionOne, count: 1, size: m1.medium }
        - { name: apps-two, region: RegionTwo, count: 1, size: m1.small }
      access:
        kubernetesCidrs: [198.51.100.0/24, "2001:db8:100::/48"]
        talosCidrs: [198.51.100.7, "2001:db8:100::7"]
      addons: { cloudController: true, cilium: true, csi: true, metricsServer: true, localPath: true, ingress: true }

outputs:
  kubeconfig: ${cluster.kubeconfig}
  talosconfig: ${cluster.talosconfig}
  secrets: ${cluster.secrets}
  nodes: ${cluster.nodes}
  regions: ${cluster.regions}
