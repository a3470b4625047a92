"""Records an OpenShift API server's answers to generated requests: record.py KUBECONFIG RELEASE SEED NAMESPACES

It prints one scenario a line, as in test_data/vectors/openshift.jsonl.gz, and leaves its namespaces in the cluster.
"""

import json
import sys
import time

from api import Connection, Server, path_of
from compare import CONTROLLERS, FEATURE_GATES, pod_of
from scenarios import CLUSTER_ADMIN, POD_SECURITY, Scenario, drivers

# A part of the server's message for each cause that clusterfit predicts.
CAUSES = {
    "inline volume": "csi-volume",
    "csi-ephemeral-volume-profile": "csi-volume",
    "violates PodSecurity": "pod-security",
    "security context constraint": "scc",
    "required scc": "scc",
    "required SCC": "scc",
    "attempting to grant RBAC permissions": "rbac-escalation",
    'cannot create resource "role': "rbac-escalation",
}


def settle(api):
    """Ranges and Pod Security labels arrive some time after the objects that cause them."""
    before = None
    while True:
        now = {item["metadata"]["name"]: item["metadata"] for item in api.send("GET", "/api/v1/namespaces").body["items"]}
        if now == before and all("openshift.io/sa.scc.uid-range" in item.get("annotations", {}) for item in now.values()):
            return now
        before = now
        time.sleep(8)


def answer(api, case):
    """None if the object is refused for a reason that is no concern of clusterfit's, such as its schema."""
    item, sender = case["object"], case.get("as")
    reply = api.create(item, None if sender == CLUSTER_ADMIN else sender, dry_run=True)
    if reply.ok and (controller := CONTROLLERS.get(item["kind"])):
        reply = api.create(pod_of(item), f"system:serviceaccount:kube-system:{controller}-controller", dry_run=True)
    if reply.ok:
        scc = reply.body["metadata"].get("annotations", {}).get("openshift.io/scc")
        return {"allowed": True, "scc": scc} if scc else {"allowed": True}
    if item["kind"] == "SecurityContextConstraints":
        return {"allowed": False, "cause": "invalid-scc"}
    for words, cause in CAUSES.items():
        if reply.status == 403 and words in reply.message:
            return {"allowed": False, "cause": cause}
    print(f"left out: {reply.message}"[:200], file=sys.stderr)
    return None


def record(api, release, scenarios):
    objects = [item for scenario in scenarios for item in scenario.objects]
    sccs = [item for item in objects if item["kind"] == "SecurityContextConstraints"]
    for item in sccs + [item for item in objects if item not in sccs]:
        if not (reply := api.create(item)).ok:
            sys.exit(reply.message)
    namespaces = settle(api)
    gates = [json.loads(gate.read_text()) for gate in FEATURE_GATES]
    for scenario in scenarios:
        labels = {key: value for key, value in namespaces[scenario.name]["labels"].items() if key.startswith(POD_SECURITY)}
        cases = [case | {"expect": expect} for case in scenario.cases if (expect := answer(api, case))]
        line = {"id": scenario.name, "release": release, "objects": scenario.objects + drivers() + gates}
        print(json.dumps(line | {"synced_labels": labels, "cases": cases}, separators=(",", ":")))
    for scc in sccs:
        api.send("DELETE", path_of(scc))


def main(kubeconfig, release, seed, count):
    api = Connection(Server(kubeconfig))
    for driver in drivers():
        api.create(driver)
    half = int(count) // 2
    record(api, release, [Scenario(f"s{seed}-{number}", has_own_sccs=False) for number in range(half)])
    record(api, release, [Scenario(f"s{seed}-{number}", has_own_sccs=True) for number in range(half, int(count))])


if __name__ == "__main__":
    main(*sys.argv[1:])
