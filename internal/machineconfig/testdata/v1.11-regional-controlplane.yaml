version: v1alpha1
debug: false
persist: true
machine:
    type: controlplane
    token: stand-in
    ca:
        crt: PEM
        key: PEM
    certSANs:
        - 172.16.0.5
        - 172.16.16.5
        - 203.0.113.7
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
        hostname: prod-cp9-1
        interfaces:
            - deviceSelector:
                hardwareAddr: fa:16:3e:12:34:56
              addresses:
                - 172.16.16.10/21
                - fd60:0:0:2::1/64
              routes:
                - network: 172.16.0.0/16
                  gateway: ""
                - network: fd60::/56
                  gateway: ""
              mtu: 9000
              vip:
                ip: 172.16.16.5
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
        hatalos.io/pool: cp9
        node.kubernetes.io/exclude-from-external-load-balancers: ""
        topology.kubernetes.io/region: GRA9
cluster:
    id: stand-in
    secret: stand-in
    controlPlane:
        endpoint: https://172.16.16.5:6443
    clusterName: prod
    network:
        cni:
            name: flannel
            flannel:
                extraArgs:
                    - --iface-can-reach=172.16.0.1
        dnsDomain: cluster.local
        podSubnets:
            - 10.244.0.0/16
            - fc00:db8:10::/56
        serviceSubnets:
            - 10.96.0.0/12
            - fc00:db8:20::/112
    token: standi.nstandinstandins
    secretboxEncryptionSecret: stand-in
    ca:
        crt: PEM
        key: PEM
    aggregatorCA:
        crt: PEM
        key: PEM
    serviceAccount:
        key: PEM
    apiServer:
        image: registry.k8s.io/kube-apiserver:v1.34.3
        extraArgs:
            api-audiences: https://kubernetes.default.svc.cluster.local
            service-account-issuer: https://kubernetes.default.svc.cluster.local
        certSANs:
            - 172.16.0.5
            - 172.16.16.5
            - 203.0.113.7
            - 2001:db8:2::7
        disablePodSecurityPolicy: true
        admissionControl:
            - name: PodSecurity
              configuration:
                apiVersion: pod-security.admission.config.k8s.io/v1alpha1
                defaults:
                    audit: restricted
                    audit-version: latest
                    enforce: baseline
                    enforce-version: latest
                    warn: restricted
                    warn-version: latest
                exemptions:
                    namespaces:
                        - kube-system
                    runtimeClasses: []
                    usernames: []
                kind: PodSecurityConfiguration
        auditPolicy:
            apiVersion: audit.k8s.io/v1
            kind: Policy
            rules:
                - level: Metadata
    controllerManager:
        image: registry.k8s.io/kube-controller-manager:v1.34.3
    proxy:
        image: registry.k8s.io/kube-proxy:v1.34.3
    scheduler:
        image: registry.k8s.io/kube-scheduler:v1.34.3
    discovery:
        enabled: true
        registries:
            kubernetes:
                disabled: true
            service: {}
    etcd:
        ca:
            crt: PEM
            key: PEM
        advertisedSubnets:
            - 172.16.0.0/16
            - '!172.16.16.5/32'
