{{- $args := list }}
{{- with .Values.loadBalancerClass }}{{ $args = append $args (print "--lb-class=" .) }}{{ end }}
{{- $container := dict "image" "metallb/controller:stand-in" "args" $args }}
{{- include "workload" (dict "kind" "Deployment" "name" (print .Release.Name "-controller") "from" .Values.controller "container" $container) }}
{{- if .Values.speaker.ignoreExcludeLB }}{{ $args = append $args "--ignore-exclude-lb" }}{{ end }}
{{- $speaker := dict "kind" "DaemonSet" "name" (print .Release.Name "-speaker") "from" .Values.speaker }}
{{- include "workload" (merge $speaker (dict "container" (dict "args" $args) "pod" (dict "hostNetwork" true))) }}
