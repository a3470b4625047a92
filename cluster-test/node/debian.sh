#!/usr/bin/env bash
# Unpacks Debian's packages and their dependencies, once, and prints the folder: debian.sh PACKAGE...
# Nothing is installed, so none of the packages' scripts runs.
set -euo pipefail
packages=$(printf '%s\n' base-files busybox-static "$@" | sort -u | paste -sd,)
root=$DEBIAN_CACHE/$(cksum <<<"$packages" | cut -d' ' -f1)
if [ ! -d "$root" ]; then
  rm -rf "$root.part"
  mkdir -p "$root.part"
  mmdebstrap --quiet --variant=extract --include="$packages" --format=tar trixie - \
    "deb ${DEBIAN_MIRROR:-http://deb.debian.org/debian} trixie main" |
    tar -x -C "$root.part" --no-same-owner --no-same-permissions --exclude='./dev/*' --exclude=./usr/share/{doc,locale,man}
  mv "$root.part" "$root"
fi
echo "$root"
