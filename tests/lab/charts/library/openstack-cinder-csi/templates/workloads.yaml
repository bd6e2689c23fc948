{{- $plugin := .Values.csi.plugin }}
{{- include "workload" (dict "kind" "Deployment" "name" "openstack-cinder-csi-controllerplugin" "from" $plugin.controllerPlugin) }}
{{- include "workload" (dict "kind" "DaemonSet" "name" "openstack-cinder-csi-nodeplugin" "from" ($plugin.nodePlugin | default dict)
      "pod" (dict "hostNetwork" true "tolerations" (list (dict "operator" "Exists")))) }}
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: csi-cinder-node-sa }
