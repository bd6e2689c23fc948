{{- $controller := .Values.controller }}
{{- include "workload" (dict "kind" "Deployment" "name" "ebs-csi-controller" "from" $controller "replicas" $controller.replicaCount) }}
{{- include "workload" (dict "kind" "DaemonSet" "name" "ebs-csi-node" "from" .Values.node "pod" (dict "tolerations" (list (dict "operator" "Exists")))) }}
