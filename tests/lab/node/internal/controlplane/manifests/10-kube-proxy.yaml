{{- if .Cluster.Proxy.Enabled }}
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: kube-proxy, namespace: kube-system, labels: { k8s-app: kube-proxy, tier: node } }
spec:
  selector: { matchLabels: { k8s-app: kube-proxy, tier: node } }
  updateStrategy: { type: RollingUpdate, rollingUpdate: { maxUnavailable: 1 } }
  template:
    metadata: { labels: { k8s-app: kube-proxy, tier: node } }
    spec:
      hostNetwork: true
      priorityClassName: system-cluster-critical
      serviceAccountName: kube-proxy
      tolerations: [{ operator: Exists }]
      containers:
        - name: kube-proxy
          image: {{ json .Cluster.Proxy.Image }}
          command: {{ json .ProxyCommand }}
          volumeMounts: [{ name: kubeconfig, mountPath: /etc/kubernetes, readOnly: true }]
      volumes:
        - { name: kubeconfig, configMap: { name: kubeconfig-in-cluster } }
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: kube-proxy, namespace: kube-system }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: kube-proxy }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:node-proxier" }
subjects: [{ kind: ServiceAccount, name: kube-proxy, namespace: kube-system }]
{{- end }}
