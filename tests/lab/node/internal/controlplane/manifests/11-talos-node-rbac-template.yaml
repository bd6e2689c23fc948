apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: "system:talos-nodes" }
rules:
  - { apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [get, list, watch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: "system:talos-nodes" }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:talos-nodes" }
subjects: [{ apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:nodes" }]
