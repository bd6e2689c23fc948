name: openstack-allow-list
runtime: yaml
description: An API that admits the office alone, on a cloud whose egress addresses are shared between customers

resources:
  cluster:
    type: hatalos:HATalosCluster
    properties:
      talosVersion: v1.12.6
      kubernetesVersion: 1.34.3
      openstack: { externalNetwork: public, antiAffinity: strict }
      controlPlanes: [{ name: cp, count: 3, size: m1.medium }]
      workers:
        - name: batch
          count: 1
          size: m1.medium
          labels: { example.com/tier: batch }
          taints: ["example.com/tier=batch:NoSchedule"]
      # No server ever has a public address, so the listeners are the only way in.
      endpoint: { bootstrapVia: loadBalancer }
      # People only. Nodes call the load balancer's internal address, and their subnet is added for them.
      access:
        kubernetesCidrs: [198.51.100.0/24, 192.0.2.128/25]
        talosCidrs: [198.51.100.7]
      tags: { team: platform }

outputs:
  kubeconfig: ${cluster.kubeconfig}
  talosconfig: ${cluster.talosconfig}
  secrets: ${cluster.secrets}
  nodes: ${cluster.nodes}
  endpoints: ${cluster.endpoints}
