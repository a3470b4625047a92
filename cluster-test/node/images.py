"""Builds the cases' images as OCI folders, with no container engine: images.py FOLDER CASES..."""

import hashlib
import json
import re
import sys
from dataclasses import asdict
from pathlib import Path

from cases import read_cases
from layer import ELF, as_tar, entries_of

MEDIA_TYPE = "application/vnd.oci.image."
PATH = "PATH=/usr/local/bin:/usr/sbin:/usr/bin:/bin"
# It is CRI-O's pause image, and it looks after the volumes.
OWN_IMAGE = "registry.example.com/node-test:1"
OWN_DESCRIPTION = {"files": {"/pause": "#!/bin/sh\nexec sleep inf\n"}, "config": {"Cmd": ["/pause"]}}


def folder_of(name):
    return re.sub(r"\W", "-", name)


def write_image(folder, config, layer):
    def blob(kind, content):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        digest = hashlib.sha256(content).hexdigest()
        (folder / "blobs/sha256" / digest).write_bytes(content)
        return {"mediaType": MEDIA_TYPE + kind, "digest": f"sha256:{digest}", "size": len(content)}

    (folder / "blobs/sha256").mkdir(parents=True)
    tar = blob("layer.v1.tar", layer)
    rootfs = {"type": "layers", "diff_ids": [tar["digest"]]}
    image = blob("config.v1+json", {"architecture": "amd64", "os": "linux", "config": config, "rootfs": rootfs})
    manifest = {"schemaVersion": 2, "mediaType": MEDIA_TYPE + "manifest.v1+json", "config": image, "layers": [tar]}
    (folder / "index.json").write_text(json.dumps({"schemaVersion": 2, "manifests": [blob("manifest.v1+json", manifest)]}))
    (folder / "oci-layout").write_text('{"imageLayoutVersion": "1.0.0"}')


def outline(path, entry, is_own):
    """What the record keeps of an entry: all but the content of programs and of Debian's files."""
    fields = {key: value for key, value in asdict(entry).items() if value is not None}
    if entry.content is not None:
        fields["content"] = ELF.decode() if entry.content.startswith(ELF) else entry.content.decode() if is_own else ""
    return {"path": path} | fields


def build(folder, debian={}, users={}, files={}, config={}):
    entries = entries_of(debian, users, files)
    environment = config.get("Env", [])
    config = config | {"Env": environment if any(line.startswith("PATH=") for line in environment) else [PATH, *environment]}
    write_image(folder, config, as_tar(entries))
    own = {*files, "/etc/passwd", "/etc/group"}
    outlines = [outline(path, entry, path in own) for path, entry in entries.items()]
    (folder / "outline.json").write_text(json.dumps({"config": config, "files": outlines}))


def main(folder, *paths):
    images = {OWN_IMAGE: OWN_DESCRIPTION}
    for case in read_cases(paths):
        for name, description in case.images.items():
            if images.setdefault(name, description) != description:
                sys.exit(f"The case {case.name} describes {name} differently from an earlier case.")
    for name, description in images.items():
        try:
            build(Path(folder, folder_of(name)), **description)
        except (OSError, KeyError, TypeError, ValueError) as error:
            sys.exit(f"The image {name} cannot be built: {error!r}")
    Path(folder, "list").write_text("".join(f"{name} {folder_of(name)}\n" for name in images))


if __name__ == "__main__":
    main(*sys.argv[1:])
