{{- $ports := list }}
{{- range .Values.ports }}
{{- if and . .hostPort }}{{ $ports = append $ports (dict "containerPort" .hostPort "hostPort" .hostPort) }}{{ end }}
{{- end }}
{{- $deployment := .Values.deployment }}
{{- $from := merge (pick $deployment "podAnnotations" "podLabels") .Values }}
{{- include "workload" (dict "kind" $deployment.kind "name" .Release.Name "replicas" $deployment.replicas "from" $from "container" (dict "ports" $ports)) }}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  name: {{ .Values.ingressClass.name | default .Release.Name }}
  annotations: { ingressclass.kubernetes.io/is-default-class: {{ quote .Values.ingressClass.isDefaultClass }} }
spec: { controller: traefik.io/ingress-controller }
