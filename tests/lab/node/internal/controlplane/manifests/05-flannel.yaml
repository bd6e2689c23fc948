{{- if eq .Cluster.Network.CNI.Name "flannel" }}
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: kube-flannel, namespace: kube-system, labels: { k8s-app: flannel, tier: node } }
spec:
  selector: { matchLabels: { k8s-app: flannel, tier: node } }
  template:
    metadata: { labels: { k8s-app: flannel, tier: node } }
    spec:
      hostNetwork: true
      tolerations: [{ operator: Exists }]
      containers:
        - { name: kube-flannel, image: {{ json .FlannelImage }} }
{{- end }}
