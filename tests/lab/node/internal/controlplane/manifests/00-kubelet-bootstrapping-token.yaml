apiVersion: v1
kind: Secret
type: bootstrap.kubernetes.io/token
metadata: { name: {{ json (print "bootstrap-token-" .Cluster.Token.ID) }}, namespace: kube-system }
data:
  token-id: {{ base64 .Cluster.Token.ID }}
  token-secret: {{ base64 .Cluster.Token.Secret }}
  usage-bootstrap-authentication: {{ base64 "true" }}
  auth-extra-groups: {{ base64 "system:bootstrappers:nodes" }}
