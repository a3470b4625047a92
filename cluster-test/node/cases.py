"""Reads the cases. docs/development/tests.md describes their format."""

import sys
from dataclasses import dataclass, field
from pathlib import Path

import yaml

# A bare Pod would get its SCC from the rights of the test's admin.
WORKLOADS = {"Deployment", "StatefulSet", "DaemonSet", "Job"}


@dataclass
class Claim:
    seed: str = ""
    ignores_fs_group: bool = False


@dataclass
class Case:
    name: str
    manifests: str
    about: str
    images: dict
    claims: dict = field(default_factory=dict)
    ready: str = "READY"
    unrestricted: str = "runs"

    def __post_init__(self):
        self.claims = {name: Claim(**claim) for name, claim in self.claims.items()}
        pod = workload_of(objects_in(self.manifests))["spec"]["template"]["spec"]
        for container in pod["containers"] + pod.get("initContainers", []):
            if container["image"] not in self.images:
                raise ValueError(f"{container['image']} is not among its images")


def objects_in(text):
    return [item for item in yaml.safe_load_all(text) if item]


def workload_of(objects):
    found = [item for item in objects if item["kind"] in WORKLOADS]
    if len(found) != 1:
        raise ValueError(f"it needs exactly one object of these kinds: {', '.join(sorted(WORKLOADS))}")
    return found[0]


def read_case(file):
    try:
        head, _, manifests = file.read_text().partition("\n---\n")
        return Case(file.stem, manifests, **yaml.safe_load(head + "\n"))
    except (OSError, KeyError, TypeError, ValueError, yaml.YAMLError) as error:
        sys.exit(f"{file} is not a case: {error}")


def read_cases(paths):
    files = [file for path in map(Path, paths) for file in (sorted(path.glob("*.yaml")) if path.is_dir() else [path])]
    if not files or len({file.stem for file in files}) < len(files):
        sys.exit("Name at least one case, and no two with the same file name.")
    return [read_case(file) for file in files]
