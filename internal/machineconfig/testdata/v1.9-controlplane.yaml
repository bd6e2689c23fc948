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
        - 10.5.0.10
        - api.example.com
    kubelet:
        image: ghcr.io/siderolabs/kubelet:v1.32.3
        defaultRuntimeSeccompProfileEnabled: true
        nodeIP:
            validSubnets:
                - 10.5.0.0/24
                - '!10.5.0.10/32'
        disableManifestsDirectory: true
    network:
        hostname: prod-cp-10-5-0-11
        interfaces:
            - deviceSelector:
                hardwareAddr: "52:54:00:12:34:56"
              mtu: 1450
              dhcp: true
              vip:
                ip: 10.5.0.10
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
        hatalos.io/pool: cp
        node.kubernetes.io/exclude-from-external-load-balancers: ""
cluster:
    id: stand-in
    secret: stand-in
    controlPlane:
        endpoint: https://10.5.0.10:6443
    clusterName: prod
    network:
        dnsDomain: cluster.local
        podSubnets:
            - 10.244.0.0/16
        serviceSubnets:
            - 10.96.0.0/12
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
        image: registry.k8s.io/kube-apiserver:v1.32.3
        extraArgs:
            api-audiences: https://kubernetes.default.svc.cluster.local
            service-account-issuer: https://kubernetes.default.svc.cluster.local
        certSANs:
            - 10.5.0.10
            - api.example.com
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
        image: registry.k8s.io/kube-controller-manager:v1.32.3
    proxy:
        image: registry.k8s.io/kube-proxy:v1.32.3
    scheduler:
        image: registry.k8s.io/kube-scheduler:v1.32.3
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
            - 10.5.0.0/24
            - '!10.5.0.10/32'
