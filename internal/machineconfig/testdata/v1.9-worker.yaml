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
        - 10.5.0.10
        - api.example.com
    kubelet:
        image: ghcr.io/siderolabs/kubelet:v1.32.3
        extraConfig:
            registerWithTaints:
                - effect: NoSchedule
                  key: dedicated
                  value: gpu
        defaultRuntimeSeccompProfileEnabled: true
        nodeIP:
            validSubnets:
                - 10.5.0.0/24
                - '!10.5.0.10/32'
        disableManifestsDirectory: true
    network:
        hostname: prod-worker-10-5-0-21
        extraHostEntries:
            - ip: 10.5.0.10
              aliases:
                - control-planes.hatalos.internal
            - ip: 10.5.0.11
              aliases:
                - control-planes.hatalos.internal
            - ip: 10.5.0.12
              aliases:
                - control-planes.hatalos.internal
            - ip: 10.5.0.13
              aliases:
                - control-planes.hatalos.internal
    install:
        disk: /dev/sda
        image: factory.talos.dev/metal-installer/376567988ad370138ad8b2698212367b8edcb69b5fd68c80be1f2ec7d603b4ba:v1.9.5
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
        example.com/tier: "true"
        hatalos.io/pool: worker
cluster:
    id: stand-in
    secret: stand-in
    controlPlane:
        endpoint: https://control-planes.hatalos.internal:6443
    clusterName: prod
    network:
        dnsDomain: cluster.local
        podSubnets:
            - 10.244.0.0/16
        serviceSubnets:
            - 10.96.0.0/12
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
