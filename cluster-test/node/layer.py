"""Turns a case's description of an image into the entries of its one layer."""

import io
import struct
import subprocess
import tarfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

CAPABILITY_BITS = {"NET_BIND_SERVICE": 10, "NET_ADMIN": 12, "NET_RAW": 13, "IPC_LOCK": 14}
LOADER = "/lib64/ld-linux-x86-64.so.2"
ELF = b"\x7fELF"


@dataclass
class Entry:
    """A folder, unless it has content or a link."""

    mode: int = 0o755
    uid: int = 0
    gid: int = 0
    content: bytes | None = None
    link: str | None = None
    capabilities: int = 0


def unpack(packages):
    command = [Path(__file__).with_name("debian.sh"), *packages]
    return Path(subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip())


def busybox(debian):
    program = debian / "usr/bin/busybox"
    applets = subprocess.run([program, "--list"], check=True, capture_output=True, text=True).stdout.split()
    entries = {f"/usr/bin/{applet}": Entry(0o777, link="busybox") for applet in applets}
    entries |= {"/usr/bin/busybox": Entry(content=program.read_bytes()), "/bin": Entry(0o777, link="usr/bin")}
    return entries | {"/tmp": Entry(0o1777), "/root": Entry(0o700), "/run": Entry(), "/var/run": Entry(0o777, link="/run")}


def accounts(users):
    passwd, group = "", ""
    for name, user in ({"root": {"uid": 0, "home": "/root"}, "nobody": {"uid": 65534, "home": "/nonexistent"}} | users).items():
        gid = user.get("gid", user["uid"])
        passwd += f"{name}:x:{user['uid']}:{gid}::{user.get('home', f'/home/{name}')}:/bin/sh\n"
        if f":{gid}:" not in group:
            group += f"{name}:x:{gid}:\n"
    return {"/etc/passwd": Entry(0o644, content=passwd.encode()), "/etc/group": Entry(0o644, content=group.encode())}


def libraries_of(debian, program):
    folder = debian / "usr/lib/x86_64-linux-gnu"
    command = [folder / Path(LOADER).name, "--inhibit-cache", "--library-path", folder, "--list", program]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    found = {Path(line.split()[2]) for line in lines if "=> /" in line}
    entries = {f"/{library.relative_to(debian)}": Entry(content=library.read_bytes()) for library in found}
    return entries | {LOADER: Entry(content=(folder / Path(LOADER).name).read_bytes())}


def from_debian(debian, path):
    """A file or a whole folder, with the libraries that its programs need."""
    source, entries = debian / path.lstrip("/"), {}
    for file in sorted(source.rglob("*")) if source.is_dir() else [source]:
        if file == source or (file.is_file() and not file.is_symlink()):
            content = file.read_bytes()
            entries[f"/{file.relative_to(debian)}"] = Entry(0o755 if file.stat().st_mode & 0o100 else 0o644, content=content)
            if content.startswith(ELF):
                entries |= libraries_of(debian, file)
    return entries


def described(entries, text=None, copy=None, link=None, mode=None, uid=0, gid=None, capabilities=()):
    content = entries[copy].content if copy else None if text is None else text.encode()
    if mode is None:
        mode = "644" if text is not None and not text.startswith("#!") else "755"
    if not isinstance(mode, str):
        raise ValueError('a mode needs quotes, as in "755"')
    bits = sum(1 << CAPABILITY_BITS[name] for name in capabilities)
    return Entry(int(mode, 8), uid, uid if gid is None else gid, content, link, bits)


def entries_of(debian, users, files):
    """`debian` maps each package to the paths that the image takes from it."""
    root = unpack(debian)
    entries = busybox(root) | accounts(users)
    for paths in debian.values():
        for path in paths:
            entries |= from_debian(root, path)
    for path, file in files.items():
        entries[path] = described(entries, **({"text": file} if isinstance(file, str) else file))
    folders = {str(folder): Entry() for path in entries for folder in PurePosixPath(path).parents[:-1]}
    return dict(sorted((folders | entries).items()))


def as_tar(entries):
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w", format=tarfile.PAX_FORMAT) as tar:
        for path, entry in entries.items():
            header = tarfile.TarInfo(path.lstrip("/"))
            header.mode, header.uid, header.gid, header.size = entry.mode, entry.uid, entry.gid, len(entry.content or b"")
            if entry.link:
                header.type, header.linkname = tarfile.SYMTYPE, entry.link
            elif entry.content is None:
                header.type = tarfile.DIRTYPE
            if entry.capabilities:
                # Version 2 of the attribute, with the capabilities permitted and effective.
                attribute = struct.pack("<5I", 0x02000001, entry.capabilities, 0, 0, 0)
                header.pax_headers["SCHILY.xattr.security.capability"] = attribute.decode(errors="surrogateescape")
            tar.addfile(header, io.BytesIO(entry.content or b""))
    return output.getvalue()
