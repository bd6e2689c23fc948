name: control-plane-ingress
runtime: yaml
description: Admin UIs and kube-apiserver's OIDC issuer, on a VIP that outlives any one control plane

variables:
  host: admin.example.com

resources:
  # The cluster must trust the ingress, which needs the cluster. So both take the name and the authority from here.
  authority:
    type: hatalos:CertificateAuthority

  cluster:
    type: hatalos:HATalosCluster
    properties:
      talosVersion: v1.12.6
      kubernetesVersion: 1.34.3
      openstack: { externalNetwork: public, controlPlaneIngressVip: 10.0.3.200 }
      endpoint: { kind: vip }
      access: { kubernetesCidrs: [198.51.100.0/24], talosCidrs: [198.51.100.7] }
      workers: [{ name: general, count: 1, size: m1.medium }]
      controlPlanes:
        - name: cp
          count: 3
          size: m1.medium
          configPatches:
            - fn::toJSON:
                machine:
                  files:
                    - { op: create, path: /var/oidc/ca.crt, permissions: 0o644, content: "${authority.certificate}" }
                cluster:
                  apiServer:
                    extraVolumes: [{ hostPath: /var/oidc, mountPath: /etc/oidc, readonly: true }]
                    extraArgs:
                      oidc-issuer-url: https://${host}/dex
                      oidc-client-id: kubernetes
                      oidc-ca-file: /etc/oidc/ca.crt

  ingress:
    type: hatalos:ControlPlaneIngress
    properties:
      cluster: ${cluster.handle}
      mode: vip
      dnsName: ${host}
      allowedCidrs: [198.51.100.0/24]
      tls: { caCertificate: "${authority.certificate}", caKey: "${authority.key}" }

outputs:
  kubeconfig: ${cluster.kubeconfig}
  talosconfig: ${cluster.talosconfig}
  secrets: ${cluster.secrets}
  nodes: ${cluster.nodes}
  url: ${ingress.url}
  issuer: ${ingress.url}/dex
  addresses: ${ingress.addresses}
  caCertificate: ${ingress.caCertificate}
  className: ${ingress.className}
