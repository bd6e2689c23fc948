{{- /* As upstream's, they are templates, and go with the release. They check nothing. */}}
{{- range list "IPAddressPool" "L2Advertisement" }}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: {{ lower . }}s.metallb.io }
spec:
  group: metallb.io
  scope: Namespaced
  names: { kind: {{ . }}, plural: {{ lower . }}s }
  versions:
    - name: v1beta1
      served: true
      storage: true
      schema: { openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true } }
{{- end }}
