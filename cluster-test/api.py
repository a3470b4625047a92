"""A small client for the test's API server, where starting kubectl for each request would be too slow."""

import http.client
import json
import ssl
import subprocess
from typing import NamedTuple
from urllib.parse import urlsplit


class Reply(NamedTuple):
    status: int
    body: dict

    @property
    def ok(self):
        return 200 <= self.status < 300

    @property
    def message(self):
        return self.body.get("message", "")


class Server:
    def __init__(self, kubeconfig):
        view = ["kubectl", "--kubeconfig", kubeconfig, "config", "view", "--raw", "-o", "json"]
        config = json.loads(subprocess.run(view, check=True, capture_output=True).stdout)
        cluster = config["clusters"][0]["cluster"]
        self.address = urlsplit(cluster["server"]).netloc
        self.tls = ssl.create_default_context(cafile=cluster["certificate-authority"])
        self.token = config["users"][0]["user"]["token"]


class Connection:
    """One thread's connection, which stays open between requests."""

    def __init__(self, server):
        self.token = server.token
        self.https = http.client.HTTPSConnection(server.address, context=server.tls, timeout=60)

    def send(self, method, path, body=None, user=None):
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        if user:
            headers["Impersonate-User"] = user
        self.https.request(method, path, body and json.dumps(body).encode(), headers)
        response = self.https.getresponse()
        text = response.read().decode()
        is_json = response.getheader("Content-Type") == "application/json"
        return Reply(response.status, json.loads(text) if is_json else {"message": text.strip()})

    def create(self, item, user=None, dry_run=False):
        return self.send("POST", collection(item) + ("?dryRun=All" if dry_run else ""), item, user)


def collection(item):
    """The path of an object's kind. An object without a namespace is taken to be cluster-scoped."""
    version, kind, namespace = item["apiVersion"], item["kind"].lower(), item["metadata"].get("namespace")
    plural = kind + "es" if kind.endswith("ss") else kind.removesuffix("s") + "s"
    root = f"/apis/{version}" if "/" in version else f"/api/{version}"
    return f"{root}/namespaces/{namespace}/{plural}" if namespace else f"{root}/{plural}"


def path_of(item):
    return f"{collection(item)}/{item['metadata']['name']}"


def new(kind, name, namespace=None, version="v1", **fields):
    metadata = {"name": name, "namespace": namespace} if namespace else {"name": name}
    return {"apiVersion": version, "kind": kind, "metadata": metadata, **fields}
