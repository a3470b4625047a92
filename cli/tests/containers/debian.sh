#!/usr/bin/env bash
# Makes a Debian root file system with these packages, unless it is there already: debian.sh FILE.tar PACKAGE[,...]
set -euo pipefail
[ ! -f "$1" ] || exit 0
mkdir -p "$(dirname "$1")"
mmdebstrap --quiet --variant=essential --include="$2" --format=tar bookworm "$1.part" \
  "deb ${DEBIAN_MIRROR:-http://deb.debian.org/debian} bookworm main"
mv "$1.part" "$1"
