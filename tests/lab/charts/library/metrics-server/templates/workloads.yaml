{{- include "workload" (dict "kind" "Deployment" "name" "metrics-server" "from" .Values) }}
