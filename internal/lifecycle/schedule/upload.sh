#!/bin/sh
# Encrypts and uploads the snapshot, and then deletes the oldest scheduled ones of this cluster.
set -eu
RCLONE_CONFIG_VAULT_PASSWORD=$(printf '%s\n' "$PASSWORD" | rclone obscure -)
RCLONE_CONFIG_VAULT_PASSWORD2=$(printf '%s\n' "$SALT" | rclone obscure -)
export RCLONE_CONFIG_VAULT_PASSWORD RCLONE_CONFIG_VAULT_PASSWORD2

name=etcd-$(date -u +%Y%m%dT%H%M%S).000Z-scheduled.snapshot
rclone copyto /work/etcd.snapshot "vault:$name"
# Nothing is deleted until the new snapshot has been read back.
rclone cat "vault:$name" | cmp - /work/etcd.snapshot
echo "saved $name"

# The new one stays whatever the others are called, as a node's clock may be wrong.
rclone lsf vault: --files-only --filter "- $name" --filter '+ etcd-*-scheduled.snapshot' --filter '- *' >/work/older
sort -r /work/older | tail -n "+$KEEP" | while read -r old; do
  rclone deletefile "vault:$old"
  echo "deleted $old"
done
