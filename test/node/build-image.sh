#!/usr/bin/env bash
# Builds the Dockerfile into an archive. images.js runs this in a mount namespace, in a folder that it has prepared.
set -euo pipefail
program=$1 project=$2 image=$3 archive=$4
certificates=/etc/ssl/certs/ca-certificates.crt

# buildah writes a cache below /var/lib wherever its storage is, so this namespace gets a /var/lib of its own.
mount --bind var-lib /var/lib
buildah() { "$program" --storage-driver vfs --root "$PWD/storage" --runroot "$PWD/state" "$@"; }
policy=--signature-policy=policy.json

base=$(buildah from $policy scratch)
buildah add "$base" base /
buildah config --env PATH=/usr/local/bin:/usr/bin "$base"
buildah commit $policy --rm "$base" localhost/base

# By default buildah raises these two limits, which a container that runs the tests may not be allowed to do.
processes=$(ulimit -Hu) files=$(ulimit -Hn)
buildah build $policy --isolation chroot --network host --pull=never \
  --ulimit "nproc=${processes/unlimited/-1}:${processes/unlimited/-1}" --ulimit "nofile=$files:$files" \
  --volume "$certificates:$certificates:ro" --volume "$PWD/npmrc:/root/.npmrc:ro" \
  --build-arg BASE=localhost/base --tag "$image" "$project"
buildah push $policy "$image" "docker-archive:$archive:$image"
