name: two-clusters
runtime: yaml

config:
  hubAddress: { type: string, secret: true }

resources:
  # Its id is unknown in the first preview.
  schematic:
    type: talos:imageFactory/schematic:Schematic
    properties: { schematic: "customization: {}" }

  spoke:
    type: hatalos:HATalosCluster
    properties:
      talosVersion: v1.12.6
      kubernetesVersion: 1.34.3
      metal: {}
      network: { nodeCidrs: [192.168.60.0/24] }
      endpoint: { vip: 192.168.60.10 }
      controlPlanes:
        - name: cp
          machines: [{ address: 192.168.60.11 }]
          configPatches:
            - 'machine: { nodeAnnotations: { example.com/schematic: "${schematic.id}" } }'

  hub:
    type: hatalos:HATalosCluster
    properties:
      talosVersion: v1.12.6
      kubernetesVersion: 1.34.3
      metal: {}
      network: { nodeCidrs: [192.168.60.0/24] }
      endpoint: { vip: 192.168.60.20 }
      controlPlanes:
        - name: cp
          machines: [{ address: "${hubAddress}", hostname: hub }]
          configPatches:
            # The kubeconfig is secret, and unknown until the spoke works.
            - fn::toJSON:
                cluster:
                  inlineManifests:
                    - name: spoke
                      contents:
                        fn::toJSON:
                          apiVersion: v1
                          kind: Secret
                          metadata: { name: spoke, namespace: kube-system }
                          stringData: { kubeconfig: "${spoke.kubeconfig}" }

outputs:
  kubeconfig: ${hub.kubeconfig}
  talosconfig: ${hub.talosconfig}
  spokeKubeconfig: ${spoke.kubeconfig}
  spokeTalosconfig: ${spoke.talosconfig}
  schematic: ${schematic.id}
