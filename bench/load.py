"""The client of load.sh: load.py FOLDER prepare|measure|endure

LOAD_CLIENTS is the number of requests in flight, and LOAD_SECONDS is how long `measure` lasts.
"""

import enum
import json
import os
import statistics
import sys
import threading
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from typing import NamedTuple

from api import Connection, Server, new

NAMESPACES = [f"team-{number}" for number in range(200)]
CLIENTS = int(os.environ.get("LOAD_CLIENTS", 4))
SECONDS = float(os.environ.get("LOAD_SECONDS", 90))
MODULES = ["floor", "clusterfit"]
RBAC = "rbac.authorization.k8s.io"
AUTHOR = "author"
CONTROLLER = "system:serviceaccount:kube-system:replicaset-controller"
POLICY_SERVER = "system:serviceaccount:kubewarden:clusterfit"


class Job(NamedTuple):
    name: str
    kind: str
    account: str
    uid: int | None


PLAIN_POD = Job("Pod that gets its UID", "Pod", "default", None)
ROOT_POD = Job("root Pod that may use anyuid", "Pod", "agent", 0)
PLAIN_DEPLOYMENT = Job("Deployment that fits", "Deployment", "default", None)
FIXED_DEPLOYMENT = Job("Deployment that is repaired", "Deployment", "default", 65534)
ROOT_DEPLOYMENT = Job("root Deployment that is refused", "Deployment", "default", 0)
# As in a cluster, most requests are for ordinary Pods. The length is prime, so each namespace gets each job in turn.
MIX = [PLAIN_POD, PLAIN_DEPLOYMENT, PLAIN_POD, FIXED_DEPLOYMENT, PLAIN_POD, ROOT_POD, ROOT_DEPLOYMENT]


class Outcome(enum.Enum):
    RIGHT = "right"
    WRONG = "wrong"
    TIMEOUT = "timed out"
    SERVER_DOWN = "refused because the policy-server was down"


class Sample(NamedTuple):
    job: Job
    seconds: float
    outcome: Outcome


def manifest(job, namespace, module):
    name, labels = uuid.uuid4().hex, {"app": "web"}
    spec = {
        "serviceAccountName": job.account,
        "securityContext": {} if job.uid is None else {"runAsUser": job.uid},
        "containers": [{"name": "web", "image": "registry.example.com/web:1", "ports": [{"containerPort": 8080}]}],
    }
    if job.kind == "Pod":
        item = new("Pod", name, namespace, spec=spec)
        owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web", "uid": name}
        item["metadata"]["ownerReferences"] = [{**owner, "controller": True, "blockOwnerDeletion": True}]
    else:
        template = {"metadata": {"labels": labels}, "spec": spec}
        item = new("Deployment", name, namespace, "apps/v1", spec={"selector": {"matchLabels": labels}, "template": template})
    item["metadata"]["labels"] = {"judged-by": module}
    return item


def is_right(job, reply, first_uid):
    if job == ROOT_DEPLOYMENT:
        return not reply.ok and "[run-as-user]" in reply.message
    if not reply.ok:
        return False
    if job.kind == "Deployment":
        uid = reply.body["spec"]["template"]["spec"]["securityContext"].get("runAsUser")
        return uid == (first_uid if job == FIXED_DEPLOYMENT else None)
    spec, scc = reply.body["spec"], reply.body["metadata"].get("annotations", {}).get("openshift.io/scc")
    uid = {**spec["securityContext"], **spec["containers"][0].get("securityContext", {})}.get("runAsUser")
    return (scc, uid) == (("anyuid", 0) if job == ROOT_POD else ("restricted-v2", first_uid))


class Load:
    def __init__(self, server):
        self.server, self.local, self.pool = server, threading.local(), ThreadPoolExecutor(CLIENTS)
        self.first_uids = {}
        for namespace in self.api().send("GET", "/api/v1/namespaces?labelSelector=judged-by").body["items"]:
            block = namespace["metadata"]["annotations"]["openshift.io/sa.scc.uid-range"]
            self.first_uids[namespace["metadata"]["name"]] = int(block.split("/")[0])

    def api(self):
        if not hasattr(self.local, "api"):
            self.local.api = Connection(self.server)
        return self.local.api

    def send(self, module, number):
        job, namespace = MIX[number % len(MIX)], NAMESPACES[number % len(NAMESPACES)]
        item = manifest(job, namespace, module)
        started = time.perf_counter()
        reply = self.api().create(item, CONTROLLER if job.kind == "Pod" else AUTHOR)
        seconds = time.perf_counter() - started
        if any(text in reply.message for text in ("allowed execution time", "deadline exceeded", "Timeout")):
            outcome = Outcome.TIMEOUT
        elif "failed calling webhook" in reply.message:
            outcome = Outcome.SERVER_DOWN
            time.sleep(0.1)
        elif reply.ok if module == "floor" else is_right(job, reply, self.first_uids[namespace]):
            outcome = Outcome.RIGHT
        else:
            outcome = Outcome.WRONG
            print(f"Wrong verdict of {module} for a {job.name}: {json.dumps(reply.body)[:500]}", file=sys.stderr)
        return Sample(job, seconds, outcome)

    def round(self, module, index):
        """One request to each namespace."""
        numbers = range(index * len(NAMESPACES), (index + 1) * len(NAMESPACES))
        return list(self.pool.map(lambda number: self.send(module, number), numbers))


def binding(kind, name, namespace, role, subject):
    role_ref = {"apiGroup": RBAC, "kind": "ClusterRole", "name": role}
    return new(kind, name, namespace, f"{RBAC}/v1", roleRef=role_ref, subjects=[subject])


def prepare(server, _folder):
    api = Connection(server)
    items = [binding("ClusterRoleBinding", AUTHOR, None, "edit", {"kind": "User", "name": AUTHOR})]
    for name in NAMESPACES:
        namespace, agent = new("Namespace", name), {"kind": "ServiceAccount", "name": "agent", "namespace": name}
        namespace["metadata"]["labels"] = {"judged-by": "clusterfit"}
        items += [namespace, new("ServiceAccount", "agent", name)]
        items.append(binding("RoleBinding", "agent", name, "system:openshift:scc:anyuid", agent))
    # The API server learns of webhooks a moment after they are stored.
    time.sleep(3)
    for item in items:
        if not (reply := api.create(item)).ok:
            sys.exit(reply.message)


def cpu_seconds(pid):
    user, system = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def memory_mib(pid, field):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def percentile_ms(samples, percent):
    return statistics.quantiles([sample.seconds * 1000 for sample in samples], n=100)[percent - 1]


def policy_server_calls(audit_log):
    """What the policy-servers have asked of the API server since the log was last read, by resource."""
    events = (json.loads(line) for line in audit_log if POLICY_SERVER in line and line.endswith("\n"))
    return Counter(event.get("objectRef", {}).get("resource") for event in events if event["user"]["username"] == POLICY_SERVER)


class Totals:
    """One module's results over all of its rounds."""

    def __init__(self, pid):
        self.pid, self.samples, self.seconds, self.calls = pid, [], 0, Counter()
        self.cpu_before = cpu_seconds(pid)

    def figures(self):
        requests, outcomes = len(self.samples), Counter(sample.outcome for sample in self.samples)
        return {
            "requests": requests,
            "requests a second": requests / self.seconds,
            "p50, ms": percentile_ms(self.samples, 50),
            "p99, ms": percentile_ms(self.samples, 99),
            "access reviews for each request": self.calls["subjectaccessreviews"] / requests,
            "Namespace reads for each request": self.calls["namespaces"] / requests,
            "policy-server CPU for each request, ms": (cpu_seconds(self.pid) - self.cpu_before) * 1000 / requests,
            "policy-server memory, MiB": memory_mib(self.pid, "VmRSS"),
            "policy-server peak memory, MiB": memory_mib(self.pid, "VmHWM"),
            "wrong verdicts": outcomes[Outcome.WRONG],
            "timeouts and failed calls": outcomes[Outcome.TIMEOUT] + outcomes[Outcome.SERVER_DOWN],
        } | {
            f"p50 of a {job.name}, ms": percentile_ms([sample for sample in self.samples if sample.job == job], 50)
            for job in dict.fromkeys(MIX)
        }


def measure(server, folder):
    load = Load(server)
    for module in MODULES:
        load.round(module, 0)
    pids = {module: folder / f"{module}-server.pid" for module in MODULES}
    totals = {module: Totals(int(pids[module].read_text())) for module in MODULES}
    deadline = time.monotonic() + SECONDS
    with open(folder / "audit.log") as audit_log:
        audit_log.seek(0, os.SEEK_END)
        for index in count(1):
            # The modules take turns, so that a busy moment slows them alike.
            for module in MODULES:
                started = time.perf_counter()
                totals[module].samples += load.round(module, index)
                totals[module].seconds += time.perf_counter() - started
                totals[module].calls += policy_server_calls(audit_log)
            if time.monotonic() > deadline:
                break

    floor, ours = (totals[module].figures() for module in MODULES)
    print(f"{len(NAMESPACES)} namespaces, {CLIENTS} requests in flight, {os.cpu_count()} cores\n")
    print(f"{'':<46}{'floor':>10}{'clusterfit':>12}{'ratio':>8}")
    for name in ours:
        digits = 0 if isinstance(ours[name], int) else 2
        ratio = f"{ours[name] / floor[name]:.2f}" if floor[name] and digits else ""
        print(f"{name:<46}{floor[name]:>10.{digits}f}{ours[name]:>12.{digits}f}{ratio:>8}")
    if any(sample.outcome != Outcome.RIGHT for total in totals.values() for sample in total.samples):
        sys.exit(1)


def endure(server, folder):
    """Sends requests while load.sh kills the policy-server and starts it again, and for one round after that."""
    load, samples = Load(server), []
    for index in count():
        is_last = (folder / "restarted").exists()
        last_round = load.round("clusterfit", index)
        samples += last_round
        if is_last:
            break
    outcomes = Counter(sample.outcome for sample in samples)
    print("\nWhile the only policy-server was killed and restarted:")
    for outcome in Outcome:
        print(f"{outcomes[outcome]:>8} {outcome.value}")
    has_recovered = all(sample.outcome == Outcome.RIGHT for sample in last_round)
    if outcomes[Outcome.WRONG] or outcomes[Outcome.TIMEOUT] or not has_recovered:
        sys.exit(1)


if __name__ == "__main__":
    work = Path(sys.argv[1])
    {"prepare": prepare, "measure": measure, "endure": endure}[sys.argv[2]](Server(work / "admin.kubeconfig"), work)
