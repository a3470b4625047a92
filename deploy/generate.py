"""Writes the kustomizations from the chart, and the chart's schema: generate.py [--check]"""

import json
import subprocess
import sys
from pathlib import Path

import yaml

HERE = Path(__file__).resolve().parent
PLATFORMS = ["kubernetes", "openshift"]
NOTICE = "# `make deploy` writes this from deploy/chart.\n"


class Dumper(yaml.SafeDumper):
    def represent_str(self, text):
        return self.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)


Dumper.add_representer(str, Dumper.represent_str)


def dumped(*documents):
    return yaml.dump_all(documents, Dumper=Dumper, sort_keys=False, default_flow_style=None, width=130)


def rendered(platform, *values):
    """OpenShift has roles of the SCCs' names, and needs them. So they are in no kustomization that could be applied there."""
    flags = [f"--set={value}" for value in [f"platform={platform}", "sccRoles=false", *values]]
    text = subprocess.run(["helm", "template", HERE / "chart", *flags], check=True, stdout=subprocess.PIPE).stdout
    return {(item["kind"], item["metadata"]["name"]): item for item in yaml.safe_load_all(text) if item}


def operations(old, new, path=""):
    if old == new:
        return []
    if isinstance(old, dict) and old.keys() == new.keys():
        return [each for key in old for each in operations(old[key], new[key], f"{path}/{key}")]
    if isinstance(old, list) and len(old) == len(new):
        return [each for index, pair in enumerate(zip(old, new)) for each in operations(*pair, f"{path}/{index}")]
    return [{"op": "replace", "path": path, "value": new}]


def component(value):
    """What this value of the chart changes, on either platform."""
    patches = []
    for platform in PLATFORMS:
        before, after = rendered(platform), rendered(platform, value)
        assert before.keys() == after.keys(), f"{value} adds or removes an object"
        for (kind, name), item in before.items():
            if patch := operations(item, after[kind, name]):
                target = {"kind": kind, "name": name, "labelSelector": f"clusterfit/platform={platform}"}
                patches.append({"target": target, "patch": dumped(patch)})
    return NOTICE + dumped({"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component", "patches": patches})


def schema():
    """Invalid settings would stop the server, so Helm checks them against the policy's own schema."""
    values = json.loads((HERE / "values.schema.json").read_text())
    settings = json.loads((HERE.parent / "settings.schema.json").read_text().replace("#/$defs/", "#/definitions/"))
    del settings["$schema"]
    values["definitions"] |= settings.pop("$defs") | {"Settings": settings}
    return json.dumps(values, indent=2) + "\n"


def files():
    yield "chart/values.schema.json", schema()
    kustomization = {"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization", "resources": ["manifests.yaml"]}
    for platform in PLATFORMS:
        yield f"{platform}/kustomization.yaml", NOTICE + dumped(kustomization)
        yield f"{platform}/manifests.yaml", NOTICE + dumped(*rendered(platform).values())
    yield "enforce/kustomization.yaml", component("enforce=true")
    yield "every-kind/kustomization.yaml", component("owners.everyKind=true")
    roles = [item for (_, name), item in rendered("kubernetes", "sccRoles=true").items() if name.startswith("system:")]
    yield "scc-roles.yaml", NOTICE + dumped(*roles)


for name, text in files():
    if sys.argv[1:] != ["--check"]:
        (HERE / name).write_text(text)
    elif (HERE / name).read_text() != text:
        sys.exit(f"deploy/{name} is stale; run `make deploy`.")
