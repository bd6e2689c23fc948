{{- if .Cluster.CoreDNS.Enabled }}
apiVersion: v1
kind: Service
metadata: { name: kube-dns, namespace: kube-system, labels: { k8s-app: kube-dns } }
spec:
  selector: { k8s-app: kube-dns }
  clusterIPs: {{ json .Cluster.Network.DNSServiceIPs }}
  clusterIP: {{ json (index .Cluster.Network.DNSServiceIPs 0) }}
  ipFamilyPolicy: {{ if eq (len .Cluster.Network.DNSServiceIPs) 2 }}RequireDualStack{{ else }}SingleStack{{ end }}
  ports:
    - { name: dns, port: 53, protocol: UDP }
    - { name: dns-tcp, port: 53, protocol: TCP }
{{- end }}
