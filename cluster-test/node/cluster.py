"""The requests that the node's tests share."""

import subprocess
import time

from api import Connection, Server, new, path_of

CLUSTER_KINDS = {"ClusterRole", "ClusterRoleBinding", "PersistentVolume", "SecurityContextConstraints"}
PATIENCE_SECONDS = 900


def until(what, probe):
    """The probe's first answer that is true."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (answer := probe()):
        if time.monotonic() > deadline:
            raise RuntimeError(f"gave up waiting for {what}")
        time.sleep(1)
    return answer


class Namespace:
    """One thread's access to a namespace. A `with` block opens it, and deletes all that was created through it."""

    def __init__(self, kubeconfig, name, is_privileged=False):
        self.kubeconfig, self.name, self.is_privileged = kubeconfig, name, is_privileged
        self.api = Connection(Server(kubeconfig))
        self.path = f"/api/v1/namespaces/{name}"
        self.cluster_paths = []

    def open(self):
        namespace = new("Namespace", self.name)
        if self.is_privileged:
            namespace["metadata"]["labels"] = {"pod-security.kubernetes.io/enforce": "privileged"}
        self.create_as_it_is(namespace)
        # The token volume mounts these two, and no controller here makes them.
        self.create(new("ConfigMap", "kube-root-ca.crt", data={"ca.crt": ""}))
        self.create(new("ConfigMap", "openshift-service-ca.crt", data={"service-ca.crt": ""}))
        until("the default account", lambda: self.get("serviceaccounts/default").ok)

    def __enter__(self):
        self.open()
        return self

    def __exit__(self, *_):
        for path in [self.path, f"{self.path}/pods?gracePeriodSeconds=1", *self.cluster_paths]:
            self.api.send("DELETE", path)
        for path in [self.path, *self.cluster_paths]:
            until(f"the end of {path}", lambda: self.api.send("GET", path).status == 404)

    def create_as_it_is(self, item):
        if not (reply := self.api.create(item)).ok:
            raise RuntimeError(reply.message)

    def create(self, item):
        if item["kind"] in CLUSTER_KINDS:
            # A cure of `why` may have left one of this name.
            self.api.send("DELETE", path_of(item))
            self.create_as_it_is(item)
            self.cluster_paths.append(path_of(item))
        else:
            self.create_as_it_is(item | {"metadata": item["metadata"] | {"namespace": self.name}})

    def get(self, path):
        return self.api.send("GET", f"{self.path}/{path}")

    def log(self, pod, container):
        reply = self.get(f"pods/{pod}/log?container={container}")
        return reply.message if reply.ok else ""

    def shell(self, pod, container, script):
        """What the script prints in the container."""
        command = ["kubectl", "--kubeconfig", self.kubeconfig, "--cache-dir", self.kubeconfig.with_name("kubectl")]
        command += ["-n", self.name, "exec", "-i", pod, "-c", container, "--", "sh", "-e"]
        # The script ends by itself, so the end of the input need not arrive.
        result = subprocess.run(command, input=f"{script}\nexit\n", capture_output=True, text=True, timeout=PATIENCE_SECONDS)
        if result.returncode:
            raise RuntimeError(f"a script failed in {pod}: {result.stderr}")
        return result.stdout
