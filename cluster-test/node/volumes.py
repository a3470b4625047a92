"""Gives each run its own copy of a claim's seeded data, and tells what the run did to it."""

import shlex
import uuid

from api import new
from cluster import Namespace, until
from images import OWN_IMAGE

KEEPER = "keeper"
SIZE = {"storage": "1Gi"}
ON_THE_NODE = {"required": {"nodeSelectorTerms": [{"matchExpressions": [{"key": "kubernetes.io/os", "operator": "Exists"}]}]}}


def storage_namespace(kubeconfig):
    return Namespace(kubeconfig, "node-test-storage", is_privileged=True)


def start_as_root(storage, name, image, script, phase):
    """Starts a pod in the node's folder of volumes, and waits for the phase."""
    container = {"name": name, "image": image, "command": ["sh", "-ec", script], "workingDir": "/volumes"}
    container |= {"securityContext": {"runAsUser": 0}, "volumeMounts": [{"name": "all", "mountPath": "/volumes"}]}
    volume = {"name": "all", "hostPath": {"path": "/volumes"}}
    pod = new("Pod", name, spec={"restartPolicy": "Never", "containers": [container], "volumes": [volume]})
    # OpenShift refuses it until the namespace has its ranges.
    until(f"the pod {name}", lambda: storage.api.send("POST", f"{storage.path}/pods", pod).ok)
    reached = until(f"the pod {name}", lambda: {storage.get(f"pods/{name}").body["status"]["phase"]} & {phase, "Failed"})
    if reached != {phase}:
        raise RuntimeError(f"the pod {name} failed: {storage.log(name, name)}")


def start_keeper(storage):
    storage.open()
    start_as_root(storage, KEEPER, OWN_IMAGE, "exec sleep inf", "Running")


def seed(storage, case):
    """Runs each claim's script once, in the case's first image."""
    for name, claim in case.claims.items():
        script = f"mkdir -p seeds/{case.name}/{name}\ncd seeds/{case.name}/{name}\n{claim.seed}"
        start_as_root(storage, f"{case.name}-{name}", next(iter(case.images)), script, "Succeeded")


class Volume:
    def __init__(self, storage, case, name):
        self.storage, self.name, self.claim = storage, name, case.claims[name]
        self.id = f"{case.name}-{uuid.uuid4().hex[:8]}"
        storage.shell(KEEPER, KEEPER, f"cp -a seeds/{case.name}/{name} {self.id}")
        self.seeded = self.listing() if self.claim.seed else {}

    def listing(self):
        lines = self.storage.shell(KEEPER, KEEPER, f"cd {self.id}; find . -exec stat -c '%u:%g %a|%n' {{}} +")
        return {path: state for state, path in (line.split("|", 1) for line in lines.splitlines())}

    def offer(self, namespace, objects):
        """Creates the volume, and also the claim unless it is among the objects."""
        spec = {"accessModes": ["ReadWriteOnce"], "capacity": SIZE, "nodeAffinity": ON_THE_NODE}
        spec["hostPath" if self.claim.ignores_fs_group else "local"] = {"path": f"/volumes/{self.id}"}
        spec["claimRef"] = {"namespace": namespace.name, "name": self.name}
        namespace.create(new("PersistentVolume", self.id, spec=spec))
        if not any(item["kind"] == "PersistentVolumeClaim" and item["metadata"]["name"] == self.name for item in objects):
            spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": SIZE}}
            namespace.create(new("PersistentVolumeClaim", self.name, spec=spec))

    def changes(self, listing):
        """Each change of owner or mode, with one path that it happened to."""
        kept = sorted(self.seeded.keys() & listing.keys(), reverse=True)
        return {f"{self.seeded[path]} -> {listing[path]}": path for path in kept if self.seeded[path] != listing[path]}

    def unreadable(self, namespace, pod, listing):
        """The first seeded paths that are closed to the first container that mounts the whole claim."""
        claims = {item["name"]: item.get("persistentVolumeClaim", {}).get("claimName") for item in pod["spec"]["volumes"]}
        paths = shlex.join(sorted(self.seeded.keys() & listing.keys()))
        for container in pod["spec"]["containers"]:
            for mount in container.get("volumeMounts", []):
                if claims[mount["name"]] == self.name and "subPath" not in mount:
                    root = shlex.quote(mount["mountPath"])
                    script = f'for path in {paths}; do true 2>/dev/null <{root}/"$path" || echo "$path"; done'
                    return namespace.shell(pod["metadata"]["name"], container["name"], script).splitlines()[:5]
        return None

    def inspect(self, namespace, running_pod):
        listing = self.listing()
        return {"changed": self.changes(listing), "unreadable": running_pod and self.unreadable(namespace, running_pod, listing)}
