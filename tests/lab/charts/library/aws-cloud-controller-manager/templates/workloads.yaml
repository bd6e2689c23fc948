{{- include "workload" (dict "kind" "DaemonSet" "name" .Chart.Name "from" .Values
      "pod" (dict "hostNetwork" .Values.hostNetworking) "container" (pick .Values "args" "env")) }}
