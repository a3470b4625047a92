#!/usr/bin/env bash
# Writes image.tar.gz, with GNU tar. It is an image to be read: its program is an empty file.
set -euo pipefail
out=$(realpath "$(dirname "$0")")/image.tar.gz
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"
pack() { tar --mtime=@0 --numeric-owner --mode=755 "$@"; }

mkdir data && touch store
pack --owner=0 --group=0 -cf layer.tar store
pack --owner=1001 --group=1001 -rf layer.tar data
cat >config.json <<END
{"architecture": "amd64", "os": "linux", "config": {"User": "1001", "Cmd": ["/store"]},
 "rootfs": {"type": "layers", "diff_ids": ["sha256:$(sha256sum layer.tar | cut -d' ' -f1)"]}}
END
echo '[{"Config": "config.json", "RepoTags": ["registry.example.com/store:1.0"], "Layers": ["layer.tar"]}]' >manifest.json
pack --owner=0 --group=0 -c config.json layer.tar manifest.json | gzip -n >"$out"
