"""Compares `clusterfit check` with an OpenShift API server: compare.py KUBECONFIG RELEASE FOLDER

Each file is installed alone, as far as admission can tell, and removed again. Each workload's Pod is sent as its
controller would send it, as a dry run. The two must agree on whether there is a Pod, and on its SCC.
"""

import json
import os
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from api import Connection, Server, new, path_of

# The test's control plane has no FeatureGate, so the command is shown one where Pod Security enforces by default.
FEATURE_GATES = [Path(__file__).with_name("enforcing.json")] if os.environ.get("POD_SECURITY") == "restricted" else []

NAMESPACE = "compared"
AUTHOR = "author"
RBAC = "rbac.authorization.k8s.io/v1"

# What admission reads, in the order in which it can be created.
CLUSTER_KINDS = [
    "Namespace",
    "SecurityContextConstraints",
    "CSIDriver",
    "PriorityClass",
    "RuntimeClass",
    "ClusterRole",
    "ClusterRoleBinding",
]
NAMESPACED_KINDS = ["ServiceAccount", "Role", "RoleBinding"]

# For each workload, the controller that sends its Pods.
CONTROLLERS = {
    "Deployment": "replicaset",
    "ReplicaSet": "replicaset",
    "ReplicationController": "replication",
    "StatefulSet": "statefulset",
    "DaemonSet": "daemon-set",
    "Job": "job",
    "CronJob": "job",
    "Pod": None,
}

# These errors say that a Pod will fail later, or concern other objects. The API server still admits the Pod.
LATER_RULES = ("wont-start", "owner-", "rbac-")

NO_POD, NO_SCC = "no Pod", "a Pod without an SCC"


class NotComparable(Exception):
    """The workload is refused for a reason that is no concern of clusterfit's, such as its schema."""


def read_objects(file):
    convert = ["kubectl", "patch", "--local", "-f", file, "--type", "merge", "-p", "{}", "-o", "json"]
    result = subprocess.run(convert, capture_output=True, text=True)
    if result.returncode != 0:
        raise NotComparable(result.stderr.strip())
    text, objects = result.stdout.lstrip(), []
    while text:
        item, end = json.JSONDecoder().raw_decode(text)
        text = text[end:].lstrip()
        if item["kind"] in CLUSTER_KINDS:
            item["metadata"].pop("namespace", None)
        elif item["kind"] in NAMESPACED_KINDS or item["kind"] in CONTROLLERS:
            item["metadata"]["namespace"] = item["metadata"].get("namespace") or NAMESPACE
        else:
            continue
        # Helm installs a hook at a moment of its own, which applying the file cannot show.
        if "helm.sh/hook" not in (item["metadata"].get("annotations") or {}):
            objects.append(item)
    return objects


def key_of(kind, metadata):
    return f"{kind} {metadata['namespace']}/{metadata.get('name')}"


def predictions(file, release):
    check = ["clusterfit", "check", "--format", "json", "--openshift", release, "--namespace", NAMESPACE, file]
    check += [f"--cluster={gate}" for gate in FEATURE_GATES]
    result = subprocess.run(check, capture_output=True, text=True)
    if result.returncode not in (0, 1):
        print(result.stderr.strip())
        return {}
    outcomes = {}
    for judged in json.loads(result.stdout)["objects"]:
        errors = [finding["rule"] for finding in judged["findings"] if finding["severity"] == "error"]
        is_refused = any(not rule.startswith(LATER_RULES) for rule in errors)
        outcomes[key_of(judged["kind"], judged)] = NO_POD if is_refused else judged["profile"] or NO_SCC
    return outcomes


def pod_of(workload):
    if workload["kind"] == "Pod":
        return workload
    spec = workload["spec"]["jobTemplate"]["spec"] if workload["kind"] == "CronJob" else workload["spec"]
    template = spec["template"]
    claims = [claim["metadata"]["name"] for claim in spec.get("volumeClaimTemplates") or []]
    volumes = [volume for volume in template["spec"].get("volumes") or [] if volume["name"] not in claims]
    volumes += [{"name": claim, "persistentVolumeClaim": {"claimName": claim}} for claim in claims]
    pod = new("Pod", "compared", workload["metadata"]["namespace"], spec={**template["spec"], "volumes": volumes})
    pod["metadata"] = {**(template.get("metadata") or {}), **pod["metadata"]}
    return pod


class Installation:
    """The objects of one file that admission reads, in the cluster until they are removed."""

    def __init__(self, api, objects):
        self.api, self.created = api, []
        self.namespaces = {item["metadata"].get("namespace") for item in objects} - {None}
        wanted = objects + [new("Namespace", name) for name in self.namespaces]
        for kind in CLUSTER_KINDS + NAMESPACED_KINDS:
            for item in wanted:
                if item["kind"] == kind:
                    self.create(item)

    def create(self, item):
        if self.api.create(item).ok:
            self.created.append(item)

    def add_accounts(self, workloads):
        """The command takes a Pod's service account to exist."""
        for pod in map(pod_of, workloads):
            account = pod["spec"].get("serviceAccountName") or pod["spec"].get("serviceAccount") or "default"
            self.create(new("ServiceAccount", account, pod["metadata"]["namespace"]))

    def settle(self):
        """Ranges and Pod Security labels arrive a moment after the objects that cause them."""
        before = None
        for _ in range(60):
            now = [self.api.send("GET", f"/api/v1/namespaces/{name}").body["metadata"] for name in self.namespaces]
            if now == before and all("openshift.io/sa.scc.uid-range" in item.get("annotations", {}) for item in now):
                return
            before = now
            time.sleep(0.7)
        raise TimeoutError(f"The namespaces {self.namespaces} got no ranges.")

    def remove(self):
        for item in reversed(self.created):
            deleted = self.api.send("DELETE", path_of(item))
            if item["kind"] == "Namespace":
                # It is empty by now, and its controller would take several seconds to see that.
                while self.api.send("GET", path_of(item)).ok:
                    metadata = {"name": deleted.body["metadata"]["name"]}
                    self.api.send("PUT", path_of(item) + "/finalize", {**item, "metadata": metadata, "spec": {}})
                    time.sleep(0.05)


def outcome(api, workload):
    """What the API server makes of a workload, and its reason for a refusal."""
    controller = CONTROLLERS[workload["kind"]]
    sender = f"system:serviceaccount:kube-system:{controller}-controller" if controller else AUTHOR
    reply = api.create(pod_of(workload), sender, dry_run=True)
    if controller and not (stored := api.create(workload, dry_run=True)).ok:
        reply = stored
    if reply.ok:
        return reply.body["metadata"].get("annotations", {}).get("openshift.io/scc", NO_SCC), ""
    causes = ("security context constraint", "violates PodSecurity", "inline volume", "required scc")
    if reply.status == 403 and any(cause in reply.message for cause in causes):
        return NO_POD, reply.message
    raise NotComparable(reply.message)


def compare(api, file, release, tally):
    objects = read_objects(file)
    workloads = [item for item in objects if item["kind"] in CONTROLLERS]
    if not workloads:
        return
    predicted = predictions(file, release)
    installation = Installation(api, objects)
    installation.add_accounts(workloads)
    installation.settle()
    for workload in workloads:
        key = key_of(workload["kind"], workload["metadata"])
        expected = predicted.get(key, "nothing")
        try:
            actual, reason = outcome(api, workload)
            if actual != expected:
                # On a busy machine the server's caches may still have been behind.
                time.sleep(5)
                actual, reason = outcome(api, workload)
        except NotComparable as refusal:
            tally["not comparable"] += 1
            print(f"{file.name}: {key} is not comparable: {refusal}"[:300])
            continue
        if actual == expected:
            tally["agree on no Pod" if actual == NO_POD else "agree on the Pod and its SCC"] += 1
        else:
            tally["disagree"] += 1
            print(f"{file.name}: {key}: the command says {expected}, and the server says {actual}. {reason}"[:600])
    installation.remove()


def main(kubeconfig, release, folder):
    api, tally = Connection(Server(kubeconfig)), Counter()
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "edit"}
    author = new("ClusterRoleBinding", AUTHOR, None, RBAC, roleRef=role, subjects=[{"kind": "User", "name": AUTHOR}])
    api.create(author)
    for file in sorted(path for path in Path(folder).rglob("*") if path.suffix in (".yaml", ".yml", ".json")):
        try:
            compare(api, file, release, tally)
        except NotComparable as refusal:
            print(f"{file.name}: kubectl cannot read it: {refusal}"[:300])
    api.send("DELETE", path_of(author))
    print("Workloads:", ", ".join(f"{count} {what}" for what, count in sorted(tally.items())) or "none")
    if tally["disagree"] or tally.total() == tally["not comparable"]:
        sys.exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
