name: data-centre
description: Bonded links with static addresses, a storage VLAN, encrypted disks, and a GPU pool in a second rack
runtime: yaml

resources:
  cluster:
    type: hatalos:HATalosCluster
    properties:
      talosVersion: v1.12.6
      kubernetesVersion: 1.34.3
      metal: {}
      network:
        nodeCidrs: [10.20.1.0/24, 10.20.2.0/24]
      endpoint:
        vip: 10.20.1.10
      extensions: [siderolabs/iscsi-tools]
      configPatches:
        - fn::readFile: ./patches/bond.yaml
        - fn::readFile: ./patches/encryption.yaml
      controlPlanes:
        - name: cp
          installDiskSelector: { size: "<= 500GB" }
          configPatches:
            - "{ apiVersion: v1alpha1, kind: BondConfig, name: bond0, routes: [{ gateway: 10.20.1.1 }] }"
          machines:
            - hostname: cp1
              address: 10.20.1.11
              maintenanceAddress: 10.20.1.201
              configPatches:
                - "{ apiVersion: v1alpha1, kind: BondConfig, name: bond0, addresses: [{ address: 10.20.1.11/24 }] }"
            - hostname: cp2
              address: 10.20.1.12
              maintenanceAddress: 10.20.1.202
              configPatches:
                - "{ apiVersion: v1alpha1, kind: BondConfig, name: bond0, addresses: [{ address: 10.20.1.12/24 }] }"
            - hostname: cp3
              address: 10.20.1.13
              maintenanceAddress: 10.20.1.203
              configPatches:
                - "{ apiVersion: v1alpha1, kind: BondConfig, name: bond0, addresses: [{ address: 10.20.1.13/24 }] }"
      workers:
        - name: gpu
          extensions:
            - siderolabs/nvidia-open-gpu-kernel-modules-production
            - siderolabs/nvidia-container-toolkit-production
          kernelArgs: [iommu=pt]
          taints: ["nvidia.com/gpu=present:NoSchedule"]
          configPatches:
            - fn::readFile: ./patches/gpu.yaml
            - "{ apiVersion: v1alpha1, kind: BondConfig, name: bond0, routes: [{ gateway: 10.20.2.1 }] }"
          machines:
            - hostname: gpu1
              address: 10.20.2.21
              maintenanceAddress: 10.20.2.201
              installDiskSelector: { model: "BOSS*" }
              configPatches:
                - "{ apiVersion: v1alpha1, kind: BondConfig, name: bond0, addresses: [{ address: 10.20.2.21/24 }] }"
                - "{ apiVersion: v1alpha1, kind: VLANConfig, name: bond0.30, vlanID: 30, parent: bond0, addresses: [{ address: 10.30.0.21/24 }] }"

outputs:
  kubeconfig: ${cluster.kubeconfig}
  talosconfig: ${cluster.talosconfig}
  secrets: ${cluster.secrets}
  nodes: ${cluster.nodes}
