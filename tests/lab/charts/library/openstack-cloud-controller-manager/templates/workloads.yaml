{{- $args := prepend (fromYamlArray .Values.controllerExtraArgs) "--cloud-provider=openstack" }}
{{- $from := merge (dict "podAnnotations" .Values.commonAnnotations) .Values }}
{{- $volumes := list (dict "name" "config" "secret" (dict "secretName" .Values.secret.name)) }}
{{- include "workload" (dict "kind" "DaemonSet" "name" (.Values.nameOverride | default .Chart.Name) "from" $from
      "pod" (dict "hostNetwork" true "volumes" $volumes) "container" (dict "args" $args "env" .Values.extraEnv)) }}
