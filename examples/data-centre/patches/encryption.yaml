# A key from the machine's UUID protects a disk that leaves its machine. With Secure Boot, use `tpm: {}` in its place.
apiVersion: v1alpha1
kind: VolumeConfig
name: STATE
encryption:
  provider: luks2
  keys:
    - { slot: 0, nodeID: {} }
---
apiVersion: v1alpha1
kind: VolumeConfig
name: EPHEMERAL
encryption:
  provider: luks2
  keys:
    - { slot: 0, nodeID: {} }
