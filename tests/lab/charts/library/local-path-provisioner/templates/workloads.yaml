{{- include "workload" (dict "kind" "Deployment" "name" "local-path-provisioner" "from" .Values) }}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: local-path
  annotations: { storageclass.kubernetes.io/is-default-class: {{ quote .Values.storageClass.defaultClass }} }
provisioner: cluster.local/local-path-provisioner
