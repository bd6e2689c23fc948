machine:
  sysctls:
    net.core.somaxconn: "4096"
