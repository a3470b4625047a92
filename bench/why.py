"""Fills namespaces FIRST to LAST for why.sh: each has four Deployments with a pod, and one with a fixed UID and none."""

import sys
from concurrent.futures import ThreadPoolExecutor

from api import Connection, Server, new, path_of

THREADS = 4
RBAC = "rbac.authorization.k8s.io"
REFUSAL = "pods is forbidden: unable to validate against any security context constraint"


def owned_by(item, owner):
    reference = {key: owner[key] for key in ("apiVersion", "kind")} | {key: owner["metadata"][key] for key in ("name", "uid")}
    item["metadata"]["ownerReferences"] = [reference | {"controller": True, "blockOwnerDeletion": True}]
    return item


def fill(connection, number):
    def stored(reply):
        assert reply.ok, reply.message
        return reply.body

    def create(item):
        return stored(connection.create(item))

    name, block = f"team-{number}", f"{1_500_000_000 + number * 10_000}/10000"
    namespace = new("Namespace", name)
    namespace["metadata"]["annotations"] = {
        "openshift.io/sa.scc.uid-range": block,
        "openshift.io/sa.scc.supplemental-groups": block,
        "openshift.io/sa.scc.mcs": f"s0:c{number % 1000 + 1},c0",
    }
    create(namespace)
    create(new("ServiceAccount", "web", name))
    role, subjects = {"apiGroup": RBAC, "kind": "ClusterRole", "name": "admin"}, [{"kind": "User", "name": name}]
    create(new("RoleBinding", "admin", name, f"{RBAC}/v1", roleRef=role, subjects=subjects))
    for index in range(5):
        app, is_stuck = f"app-{index}", index == 0
        env = [{"name": f"SETTING_{key}", "value": "x" * 40} for key in range(10)]
        pod = {"serviceAccountName": "web", "containers": [{"name": "app", "image": "example.com/app:1", "env": env}]}
        pod["securityContext"] = {"runAsUser": 1001} if is_stuck else {}
        spec = {"selector": {"matchLabels": {"app": app}}, "template": {"metadata": {"labels": {"app": app}}, "spec": pod}}
        deployment = create(new("Deployment", app, name, "apps/v1", spec=spec))
        replica_set = create(owned_by(new("ReplicaSet", f"{app}-1", name, "apps/v1", spec=spec), deployment))
        if is_stuck:
            replica_set["status"]["conditions"] = [{"type": "ReplicaFailure", "status": "True", "message": REFUSAL}]
            stored(connection.send("PUT", path_of(replica_set) + "/status", replica_set))
        else:
            create(owned_by(new("Pod", f"{app}-1-a", name, spec=pod), replica_set))


def fill_share(server, numbers):
    connection = Connection(server)
    for number in numbers:
        fill(connection, number)


server, numbers = Server(sys.argv[1]), range(int(sys.argv[2]), int(sys.argv[3]))
with ThreadPoolExecutor(THREADS) as pool:
    list(pool.map(lambda share: fill_share(server, numbers[share::THREADS]), range(THREADS)))
