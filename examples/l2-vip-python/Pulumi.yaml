name: l2-vip-python
description: Three control planes and a worker on bare metal, behind Talos's own layer 2 VIP
runtime:
  name: python
  options:
    virtualenv: venv
