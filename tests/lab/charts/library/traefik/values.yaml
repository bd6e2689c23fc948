deployment: { kind: Deployment, replicas: 1 }
ingressClass: { isDefaultClass: true }
ports: { websecure: { exposedPort: 443 } }
service: { enabled: true, spec: { type: LoadBalancer } }
