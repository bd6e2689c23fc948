version: v1alpha1
debug: false
persist: true
machine:
    type: worker
    token: stand-in
    ca:
        crt: PEM
        key: ""
    certSANs:
        - 172.16.0.5
        - 172.16.16.5
        - 2001:db8:2::7
    kubelet:
        image: ghcr.io/siderolabs/kubelet:v1.34.3
        defaultRuntimeSeccompProfileEnabled: true
        nodeIP:
            validSubnets:
                - 172.16.0.0/16
                - fd60::/56
                - '!172.16.16.5/32'
        disableManifestsDirectory: true
    network:
        hostname: prod-general-1
        interfaces:
            - deviceSelector:
                hardwareAddr: fa:16:3e:12:34:56
              addresses:
                - 172.16.24.10/21
                - fd60:0:0:3::1/64
              routes:
                - network: 172.16.0.0/16
                  gateway: ""
                - network: fd60::/56
                  gateway: ""
                - network: 0.0.0.0/0
                  gateway: 172.16.24.1
              mtu: 9000
    install:
        image: factory.talos.dev/openstack-installer/376567988ad370138ad8b2698212367b8edcb69b5fd68c80be1f2ec7d603b4ba:v1.11.5
        wipe: false
    features:
        rbac: true
        stableHostname: true
        apidCheckExtKeyUsage: true
        diskQuotaSupport: true
        kubePrism:
            enabled: true
            port: 7445
        hostDNS:
            enabled: true
            forwardKubeDNSToHost: true
    nodeLabels:
        hatalos.io/pool: general
        topology.kubernetes.io/region: GRA9
cluster:
    id: stand-in
    secret: stand-in
    controlPlane:
        endpoint: https://172.16.16.5:6443
    clusterName: prod
    network:
        dnsDomain: cluster.local
        podSubnets:
            - 10.244.0.0/16
            - fc00:db8:10::/56
        serviceSubnets:
            - 10.96.0.0/12
            - fc00:db8:20::/112
    token: standi.nstandinstandins
    ca:
        crt: PEM
        key: ""
    discovery:
        enabled: true
        registries:
            kubernetes:
                disabled: true
            service: {}
