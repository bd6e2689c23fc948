import * as hatalos from "@hatalos/pulumi-hatalos";

const cluster = new hatalos.HATalosCluster("cluster", {
  talosVersion: "v1.12.6",
  kubernetesVersion: "1.34.3",
  metal: {},
  network: { nodeCidrs: ["192.168.30.0/24"] },
  endpoint: { vip: "192.168.30.10" },
  controlPlanes: [
    {
      name: "cp",
      machines: [{ address: "192.168.30.11" }, { address: "192.168.30.12" }, { address: "192.168.30.13" }],
    },
  ],
  workers: [{ name: "worker", machines: [{ address: "192.168.30.21" }] }],
});

export const kubeconfig = cluster.kubeconfig;
export const talosconfig = cluster.talosconfig;
export const endpoints = cluster.endpoints;
