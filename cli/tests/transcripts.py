"""Runs the `$` lines of the manual's console blocks, and compares what they print. With --write, it rewrites the pages."""

import difflib
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"(?<=```console\n).*?(?=^```)", re.DOTALL | re.MULTILINE)


def transcript(block, folder):
    text = ""
    for command in re.findall(r"^\$ (.*)", block, re.MULTILINE):
        run = subprocess.run(command, shell=True, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8")
        text += f"$ {command}\n{run.stdout}"
    return text


differences = []
for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]:
    shown = page.read_text("utf-8")
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "examples", Path(folder, "examples"))
        printed = BLOCK.sub(lambda block: transcript(block[0], folder), shown)
    if sys.argv[1:] == ["--write"]:
        page.write_text(printed, "utf-8")
    else:
        differences += difflib.unified_diff(shown.splitlines(), printed.splitlines(), str(page), "now", lineterm="")
if differences:
    sys.exit("\n".join([*differences, "If the command is right, run `make transcripts`."]))
