# The order that public guides use: network; balancer and floating IP; configs; servers; members; bootstrap.
# It builds what examples/openstack-octavia does, less the allow-lists and the server group. Wherever that order leaves
# a choice it takes the faster one, and it waits for nothing but what it needs.

terraform {
  required_providers {
    openstack = { source = "terraform-provider-openstack/openstack" }
  }
}

variable "talos_version" { type = string }
variable "kubernetes_version" { type = string }
variable "control_planes" { default = 3 }

locals {
  cidr = "10.5.0.0/24"
  # The Image Factory's id for Talos without extensions.
  schematic = "376567988ad370138ad8b2698212367b8edcb69b5fd68c80be1f2ec7d603b4ba"
  address   = openstack_networking_floatingip_v2.api.address
  first     = openstack_compute_instance_v2.controlplane[0].access_ip_v4
}

# Network

data "openstack_networking_network_v2" "public" {
  name = "public"
}

resource "openstack_networking_network_v2" "nodes" {
  name = "baseline"
}

resource "openstack_networking_subnet_v2" "nodes" {
  network_id = openstack_networking_network_v2.nodes.id
  cidr       = local.cidr
}

resource "openstack_networking_router_v2" "nodes" {
  name                = "baseline"
  external_network_id = data.openstack_networking_network_v2.public.id
}

resource "openstack_networking_router_interface_v2" "nodes" {
  router_id = openstack_networking_router_v2.nodes.id
  subnet_id = openstack_networking_subnet_v2.nodes.id
}

resource "openstack_networking_secgroup_v2" "nodes" {
  name = "baseline"
}

resource "openstack_networking_secgroup_rule_v2" "subnet" {
  security_group_id = openstack_networking_secgroup_v2.nodes.id
  direction         = "ingress"
  ethertype         = "IPv4"
  remote_ip_prefix  = local.cidr
}

resource "openstack_images_image_v2" "talos" {
  name             = "baseline"
  image_source_url = "https://factory.talos.dev/image/${local.schematic}/${var.talos_version}/openstack-amd64.raw.xz"
  decompress       = true
  container_format = "bare"
  disk_format      = "raw"
}

# Balancer and floating IP. Writes to the balancer are chained, since some fail when they meet its lock. They run while
# the servers boot.

resource "openstack_lb_loadbalancer_v2" "api" {
  name          = "baseline"
  vip_subnet_id = openstack_networking_subnet_v2.nodes.id
}

resource "openstack_networking_floatingip_v2" "api" {
  pool       = data.openstack_networking_network_v2.public.name
  port_id    = openstack_lb_loadbalancer_v2.api.vip_port_id
  depends_on = [openstack_networking_router_interface_v2.nodes]
}

resource "openstack_lb_listener_v2" "talos" {
  loadbalancer_id = openstack_lb_loadbalancer_v2.api.id
  protocol        = "TCP"
  protocol_port   = 50000
}

resource "openstack_lb_pool_v2" "talos" {
  listener_id = openstack_lb_listener_v2.talos.id
  protocol    = "TCP"
  lb_method   = "ROUND_ROBIN"
}

# The interval is the Talos guide's, and the three failures are Octavia's default. The guide asks for four passes before
# a member is used; one spares the baseline 15 s for each API.
resource "openstack_lb_monitor_v2" "talos" {
  pool_id     = openstack_lb_pool_v2.talos.id
  type        = "TCP"
  delay       = 5
  timeout     = 4
  max_retries = 1
}

resource "openstack_lb_listener_v2" "kubernetes" {
  loadbalancer_id = openstack_lb_loadbalancer_v2.api.id
  protocol        = "TCP"
  protocol_port   = 6443
  depends_on      = [openstack_lb_monitor_v2.talos]
}

resource "openstack_lb_pool_v2" "kubernetes" {
  listener_id = openstack_lb_listener_v2.kubernetes.id
  protocol    = "TCP"
  lb_method   = "ROUND_ROBIN"
}

resource "openstack_lb_monitor_v2" "kubernetes" {
  pool_id     = openstack_lb_pool_v2.kubernetes.id
  type        = "TCP"
  delay       = 5
  timeout     = 4
  max_retries = 1
}

# Configs

resource "terraform_data" "configs" {
  # The servers read the files through this, so that they are read only once they exist.
  input = abspath(path.root)

  provisioner "local-exec" {
    command = <<-EOT
      set -e
      talosctl gen config baseline https://${local.address}:6443 --additional-sans ${local.address} \
        --kubernetes-version ${var.kubernetes_version} --with-docs=false --with-examples=false
      talosctl --talosconfig talosconfig config endpoint ${local.address}
    EOT
  }
}

# Servers

resource "openstack_networking_port_v2" "node" {
  count              = 5
  network_id         = openstack_networking_network_v2.nodes.id
  security_group_ids = [openstack_networking_secgroup_v2.nodes.id]
  fixed_ip { subnet_id = openstack_networking_subnet_v2.nodes.id }
}

resource "openstack_compute_instance_v2" "controlplane" {
  count       = var.control_planes
  name        = "baseline-cp-${count.index + 1}"
  flavor_name = "m1.medium"
  image_id    = openstack_images_image_v2.talos.id
  user_data   = file("${terraform_data.configs.output}/controlplane.yaml")
  network { port = openstack_networking_port_v2.node[count.index].id }
}

resource "openstack_compute_instance_v2" "worker" {
  count       = 2
  name        = "baseline-worker-${count.index + 1}"
  flavor_name = "m1.medium"
  image_id    = openstack_images_image_v2.talos.id
  user_data   = file("${terraform_data.configs.output}/worker.yaml")
  network { port = openstack_networking_port_v2.node[3 + count.index].id }
}

# Members, with one write for each pool

resource "openstack_lb_members_v2" "talos" {
  pool_id    = openstack_lb_pool_v2.talos.id
  depends_on = [openstack_lb_monitor_v2.kubernetes]

  dynamic "member" {
    for_each = openstack_compute_instance_v2.controlplane
    content {
      address       = member.value.access_ip_v4
      protocol_port = 50000
      subnet_id     = openstack_networking_subnet_v2.nodes.id
    }
  }
}

resource "openstack_lb_members_v2" "kubernetes" {
  pool_id    = openstack_lb_pool_v2.kubernetes.id
  depends_on = [openstack_lb_members_v2.talos]

  dynamic "member" {
    for_each = openstack_compute_instance_v2.controlplane
    content {
      address       = member.value.access_ip_v4
      protocol_port = 6443
      subnet_id     = openstack_networking_subnet_v2.nodes.id
    }
  }
}

# Bootstrap, tried every second until the node answers

resource "terraform_data" "bootstrap" {
  depends_on = [openstack_lb_members_v2.talos, openstack_networking_secgroup_rule_v2.subnet]

  provisioner "local-exec" {
    command = <<-EOT
      retry() {
        for _ in $(seq 600); do
          timeout 10 talosctl --talosconfig talosconfig --nodes ${local.first} "$@" && return
          sleep 1
        done
        return 1
      }
      retry bootstrap && retry kubeconfig kubeconfig
    EOT
  }
}
