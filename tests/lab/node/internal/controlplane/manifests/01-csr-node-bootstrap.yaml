apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: system-bootstrap-node-bootstrapper }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:node-bootstrapper" }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:bootstrappers:nodes" }
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:nodes" }
