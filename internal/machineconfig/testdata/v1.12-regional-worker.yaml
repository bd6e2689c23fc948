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
    network: {}
    install:
        image: factory.talos.dev/openstack-installer/376567988ad370138ad8b2698212367b8edcb69b5fd68c80be1f2ec7d603b4ba:v1.12.5
        wipe: false
        grubUseUKICmdline: true
    features:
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
---
apiVersion: v1alpha1
kind: HostnameConfig
auto: "off"
hostname: prod-general-1
---
apiVersion: v1alpha1
kind: LinkAliasConfig
name: local0
selector:
    match: mac(link.permanent_addr) == "fa:16:3e:12:34:56"
---
apiVersion: v1alpha1
kind: LinkConfig
name: local0
up: true
mtu: 9000
addresses:
    - address: 172.16.24.10/21
    - address: fd60:0:0:3::1/64
routes:
    - destination: 172.16.0.0/16
    - destination: fd60::/56
    - gateway: 172.16.24.1
