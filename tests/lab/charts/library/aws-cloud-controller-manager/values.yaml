nodeSelector: { node-role.kubernetes.io/control-plane: "" }
