{{/*
A Deployment or DaemonSet with one container. It takes a dict: kind, name, and "from", the values that hold its
nodeSelector, affinity, tolerations, podAnnotations, podLabels and image; optionally replicas, and more of "pod" and "container".
*/}}
{{- define "workload" }}
{{- $image := .from.image | default dict }}
---
apiVersion: apps/v1
kind: {{ .kind }}
metadata: { name: {{ .name }} }
spec:
  {{- if eq .kind "Deployment" }}
  replicas: {{ .replicas | default 1 }}
  {{- end }}
  selector: { matchLabels: { app.kubernetes.io/name: {{ .name }} } }
  template:
    metadata:
      labels: {{ merge (dict "app.kubernetes.io/name" .name) (.from.podLabels | default dict) | toJson }}
      annotations: {{ .from.podAnnotations | default dict | toJson }}
    {{- $container := merge (dict) (.container | default dict) (dict "name" "main" "image" (print .name ":" ($image.tag | default "stand-in"))) }}
    spec: {{ merge (dict "containers" (list $container)) (.pod | default dict) (pick .from "nodeSelector" "affinity" "tolerations") | toJson }}
{{- end }}
