name: l2-vip
description: Three control planes and a worker on bare metal, behind Talos's own layer 2 VIP
runtime: yaml

resources:
  cluster:
    type: hatalos:HATalosCluster
    properties:
      talosVersion: v1.12.6
      kubernetesVersion: 1.34.3
      metal: {}
      network:
        nodeCidrs: [192.168.10.0/24]
      endpoint:
        vip: 192.168.10.10
      controlPlanes:
        - name: cp
          machines:
            - address: 192.168.10.11
            - address: 192.168.10.12
            - address: 192.168.10.13
      workers:
        - name: worker
          machines:
            - address: 192.168.10.21

outputs:
  kubeconfig: ${cluster.kubeconfig}
  talosconfig: ${cluster.talosconfig}
  secrets: ${cluster.secrets}
  nodes: ${cluster.nodes}
  endpoints: ${cluster.endpoints}
