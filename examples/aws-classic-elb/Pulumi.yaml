name: aws-classic-elb
description: A cluster on AWS behind a classic ELB on port 443, with the AWS cloud controller
runtime: yaml

resources:
  cluster:
    type: hatalos:HATalosCluster
    properties:
      clusterName: talos-aws
      talosVersion: v1.12.6
      kubernetesVersion: 1.34.3
      aws: {}
      network:
        nodeCidrs: [172.16.0.0/16]
      endpoint:
        kind: elb
        kubernetesPort: 443
      access:
        kubernetesCidrs: [198.51.100.0/24]
        talosCidrs: [198.51.100.7]
      controlPlanes:
        - name: cp
          count: 3
          size: c5.large
      workers:
        - name: apps
          count: 2
          size: c5.large
          tags: { Workload: apps }
          configPatches:
            - fn::readFile: ./patches/apps.yaml
      configPatches:
        - fn::readFile: ./patches/all.yaml
      tags: { Environment: staging, Team: platform }
      addons:
        cloudController: true

outputs:
  kubeconfig: ${cluster.kubeconfig}
  talosconfig: ${cluster.talosconfig}
  secrets: ${cluster.secrets}
  endpoints: ${cluster.endpoints}
  nodes: ${cluster.nodes}
  vpcId: ${cluster.networkId}
