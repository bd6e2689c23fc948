apiVersion: v1
kind: ConfigMap
metadata: { name: {{ .Release.Name }}-values }
data:
  chart: {{ .Chart.Name }}-{{ .Chart.Version }}
  values: {{ toJson .Values | quote }}
