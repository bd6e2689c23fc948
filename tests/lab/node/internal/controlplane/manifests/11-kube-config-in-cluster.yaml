apiVersion: v1
kind: ConfigMap
metadata: { name: kubeconfig-in-cluster, namespace: kube-system }
data:
  kubeconfig: |
    apiVersion: v1
    clusters: [{ name: local, cluster: { server: {{ json .Server }} } }]
