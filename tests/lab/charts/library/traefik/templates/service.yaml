{{- with .Values.service }}
{{- if .enabled }}
apiVersion: v1
kind: Service
metadata:
  name: {{ .nameOverride | default $.Release.Name }}
  annotations: {{ .annotations | default dict | toJson }}
{{- $ports := list (dict "name" "websecure" "port" $.Values.ports.websecure.exposedPort) }}
spec: {{ merge (dict "ports" $ports "selector" (dict "app.kubernetes.io/name" $.Release.Name)) .spec | toJson }}
{{- end }}
{{- end }}
