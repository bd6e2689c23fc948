apiVersion: v1alpha1
kind: BondConfig
name: bond0
links: [enp1s0, enp2s0]
bondMode: active-backup
miimon: 100
---
# Without DHCP, nothing else tells a machine of these.
apiVersion: v1alpha1
kind: ResolverConfig
nameservers:
  - address: 10.20.1.1
