#!/bin/sh
# Encrypts and uploads the snapshot, and then deletes the oldest scheduled ones of this cluster.
set -eu
RCLONE_CONFIG_VAULT_PASSWORD=$(printf '%s\n' "$PASSWORD" | rclone obscure -)
RCLONE_CONFIG_VAULT_PASSWORD2=$(printf '%s\n' "$SALT" | rclone obscure -)
export RCLONE_CONFIG_VAULT_PASSWORD RCLONE_CONFIG_VAULT_PASSWORD2 RCLONE_LOG_LEVEL=ERROR

# Only what was there before may go. So the new one stays though a node's clock is wrong, and of two jobs that run at
# once, neither deletes the one that was saved last. The random part keeps their names apart.
name=etcd-$(date -u +%Y%m%dT%H%M%S).000Z-$(mktemp -u XXXXXX)-scheduled.snapshot
rclone lsf vault: --files-only --filter "- $name" --filter '+ etcd-*-scheduled.snapshot' --filter '- *' >/work/older
sort -r /work/older | tail -n "+$KEEP" >/work/surplus

rclone copyto /work/etcd.snapshot "vault:$name"
# Nothing is deleted until the new snapshot has been read back.
rclone cat "vault:$name" | cmp - /work/etcd.snapshot
echo "saved $name"

if [ -s /work/surplus ]; then
  rclone delete vault: --files-from-raw /work/surplus
  echo "deleted $(cat /work/surplus)"
fi
