name: endpoint-pair
description: A layer 2 VIP for Talos machines that you configure yourself
runtime: yaml

resources:
  api:
    type: hatalos:ApiEndpointPair
    properties:
      metal: {}
      endpoint: { vip: 192.168.40.10, dnsName: api.example.com }
      members:
        - { name: cp-1, address: 192.168.40.11 }
        - { name: cp-2, address: 192.168.40.12 }
        - { name: cp-3, address: 192.168.40.13 }

outputs:
  endpoints: ${api.endpoints}
  certSans: ${api.certSans}
  configPatch: ${api.configPatch}
  workerConfigPatch: ${api.workerConfigPatch}
