"""Three control planes and a worker on bare metal, behind Talos's own layer 2 VIP."""

import pulumi
import pulumi_hatalos as hatalos

cluster = hatalos.HATalosCluster(
    "cluster",
    talos_version="v1.12.6",
    kubernetes_version="1.34.3",
    metal=hatalos.MetalArgs(),
    network=hatalos.NetworkArgs(node_cidrs=["192.168.50.0/24"]),
    endpoint=hatalos.EndpointArgs(vip="192.168.50.10"),
    control_planes=[
        hatalos.PoolArgs(
            name="cp",
            machines=[hatalos.MachineArgs(address=f"192.168.50.{host}") for host in (11, 12, 13)],
        ),
    ],
    workers=[hatalos.PoolArgs(name="worker", machines=[hatalos.MachineArgs(address="192.168.50.21")])],
)

pulumi.export("kubeconfig", cluster.kubeconfig)
pulumi.export("talosconfig", cluster.talosconfig)
pulumi.export("endpoints", cluster.endpoints)
