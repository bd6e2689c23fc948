deployment: { kind: Deployment, replicas: 1 }
ingressClass: { isDefaultClass: true }
ports: {}
