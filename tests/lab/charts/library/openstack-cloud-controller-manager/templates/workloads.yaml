{{- $args := prepend (fromYamlArray .Values.controllerExtraArgs) "--cloud-provider=openstack" }}
{{- $volumes := list (dict "name" "config" "secret" (dict "secretName" .Values.secret.name)) }}
{{- include "workload" (dict "kind" "DaemonSet" "name" (.Values.nameOverride | default .Chart.Name) "from" .Values
      "pod" (dict "hostNetwork" true "volumes" $volumes) "container" (dict "args" $args "env" .Values.extraEnv)) }}
