{{- $controller := .Values.controller }}
{{- $ports := ternary (list (dict "containerPort" 80 "hostPort" 80) (dict "containerPort" 443 "hostPort" 443)) list $controller.hostPort.enabled }}
{{- include "workload" (dict "kind" $controller.kind "name" "ingress-nginx-controller" "from" $controller "container" (dict "ports" $ports)) }}
