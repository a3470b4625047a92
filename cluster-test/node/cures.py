"""The objects that a user would apply after each cure."""

import subprocess

from api import new
from cases import objects_in, workload_of

RELEASE = "5.0"
UNRESTRICTED = "unrestricted"
RBAC = "rbac.authorization.k8s.io"


def unrestricted(case):
    """The SCC privileged fills in nothing, so the pod runs as on plain Kubernetes."""
    objects = objects_in(case.manifests)
    template = workload_of(objects)["spec"]["template"]
    template["metadata"].setdefault("annotations", {})["openshift.io/required-scc"] = "privileged"
    role = {"apiGroup": RBAC, "kind": "ClusterRole", "name": "system:openshift:scc:privileged"}
    account = {"kind": "ServiceAccount", "name": template["spec"].get("serviceAccountName", "default"), "namespace": case.name}
    return [new("RoleBinding", UNRESTRICTED, version=f"{RBAC}/v1", roleRef=role, subjects=[account]), *objects]


def image_flags(images):
    """`images` maps names to OCI folders. They stand for the registry, so `--image` is what `--pull` would read."""
    return [f"--image={name}=oci:{folder}" for name, folder in images.items()]


def on_kubernetes(case):
    return {UNRESTRICTED: objects_in(case.manifests)}


def on_openshift(case, program, images):
    def printed_by(*arguments):
        command = [program, *arguments, "-", "--no-config", "--openshift", RELEASE, "--namespace", case.name]
        result = subprocess.run(command, input=case.manifests, capture_output=True, text=True)
        if result.returncode not in (0, 1):
            raise RuntimeError(f"clusterfit {arguments[0]} failed: {result.stderr}")
        return objects_in(result.stdout)

    written = objects_in(case.manifests)
    pull = image_flags(images)
    return {
        UNRESTRICTED: unrestricted(case),
        "as written": written,
        "fix": printed_by("fix"),
        "fix --pull": printed_by("fix", *pull),
        "grant": written + printed_by("grant"),
        "fix --pull --grant": printed_by("fix", "--grant", *pull),
    }
