#!/usr/bin/env bash
# Times the reading of a real image against `tar -t` on its layers: images.sh CLUSTERFIT
# The image is Debian with PostgreSQL, and icon themes for their many files. It is made once, and kept in target/.
set -euo pipefail
clusterfit=$(realpath "$1")
root=$(cd "$(dirname "$0")/.." && pwd)
debian=${DEBIAN_ROOTS:-$root/target/debian}
image=$debian/large-image
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# blob TYPE FILE: moves the file into the image, and prints its descriptor.
blob() {
  local digest
  digest=$(sha256sum "$2" | cut -d' ' -f1)
  jq -n --arg type "application/vnd.oci.image.$1" --arg digest "sha256:$digest" --argjson size "$(stat -c %s "$2")" \
    '{mediaType: $type, $digest, $size}'
  mv "$2" "$image/blobs/sha256/$digest"
}

make_image() {
  mkdir -p "$image/blobs/sha256"
  "$root/cli/tests/containers/debian.sh" "$debian/postgresql.tar" postgresql
  apt-get download -qq {adwaita,numix,paper,papirus}-icon-theme numix-icon-theme-circle
  for package in *.deb; do dpkg-deb --fsys-tarfile "$package" >"$package.tar"; done
  for layer in "$debian/postgresql.tar" *.tar; do
    echo "\"sha256:$(sha256sum "$layer" | cut -d' ' -f1)\"" >>plain-digests
    gzip -1 <"$layer" >layer && blob layer.v1.tar+gzip layer >>layers
  done
  jq -s '{architecture: "amd64", os: "linux", config: {User: "postgres", Cmd: ["psql"]},
    rootfs: {type: "layers", diff_ids: .}}' plain-digests >config
  jq -s --argjson config "$(blob config.v1+json config)" '{schemaVersion: 2, $config, layers: .}' layers >manifest
  jq -r '.digest | sub("sha256:"; "blobs/sha256/")' layers >"$image/layers"
  blob manifest.v1+json manifest | jq '{schemaVersion: 2, manifests: [.]}' >"$image/index.json"
}

# measure LABEL COMMAND: the run with the median time, of three.
measure() {
  for _ in 1 2 3; do
    command time -o "$work/time" -f '%e %U %S %M' bash -ec "$2" >"$work/out"
    cat "$work/time"
  done | sort -n | awk -v label="$1" 'NR == 2 { printf "%-22s %6.2f s %6.2f s of CPU %5.0f MiB\n", label, $1, $2 + $3, $4 / 1024 }'
}

[ -f "$image/index.json" ] || (cd "$work" && make_image)
cd "$image"
export CLUSTERFIT_CACHE_DIR=$work/cache
measure "tar -t" 'xargs -n1 tar -tf <layers'
echo "$(wc -l <layers) layers, $(wc -l <"$work/out") entries, $(($(xargs cat <layers | wc -c) / 1000000)) MB as gzip," \
  "$(($(xargs zcat <layers | wc -c) / 1000000)) MB unpacked"
measure "clusterfit image" "rm -rf '$CLUSTERFIT_CACHE_DIR'; '$clusterfit' image oci:."
measure "once it is cached" "'$clusterfit' image oci:."
