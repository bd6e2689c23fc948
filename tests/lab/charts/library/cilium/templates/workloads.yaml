{{- $pod := dict "hostNetwork" true "tolerations" (list (dict "operator" "Exists")) }}
{{- $volumes := list (dict "name" "cni" "hostPath" (dict "path" "/etc/cni/net.d")) }}
{{- include "workload" (dict "kind" "DaemonSet" "name" "cilium" "from" .Values "pod" (merge (dict "volumes" $volumes) $pod)) }}
{{- include "workload" (dict "kind" "Deployment" "name" "cilium-operator" "from" .Values.operator "replicas" .Values.operator.replicas "pod" $pod) }}
