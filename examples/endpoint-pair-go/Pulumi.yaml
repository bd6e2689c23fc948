name: endpoint-pair-go
description: A layer 2 VIP for Talos machines that you configure yourself
runtime: go
