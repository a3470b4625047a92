"""Writes the volumes of a Deployment of the namespace kubewarden into a folder, and prints its container's variables,
with their paths leading there: pod_files.py KUBECONFIG DEPLOYMENT FOLDER"""

import base64
import sys
from pathlib import Path

from api import Connection, Server

kubeconfig, name, root = sys.argv[1:]
api = Connection(Server(kubeconfig))


def files_of(volume):
    if source := volume.get("secret"):
        data = api.send("GET", f"/api/v1/namespaces/kubewarden/secrets/{source['secretName']}").body["data"]
        data = {key: base64.b64decode(value).decode() for key, value in data.items()}
    elif source := volume.get("configMap"):
        data = api.send("GET", f"/api/v1/namespaces/kubewarden/configmaps/{source['name']}").body["data"]
    else:
        return {}
    return {item["path"]: data[item["key"]] for item in source["items"]} if "items" in source else data


pod = api.send("GET", f"/apis/apps/v1/namespaces/kubewarden/deployments/{name}").body["spec"]["template"]["spec"]
container, volumes = pod["containers"][0], {volume["name"]: volume for volume in pod["volumes"]}
for mount in container["volumeMounts"]:
    folder = Path(root + mount["mountPath"])
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in files_of(volumes[mount["name"]]).items():
        (folder / path).write_text(text)
for variable in container.get("env", []):
    print(f"{variable['name']}={root * variable['value'].startswith('/')}{variable['value']}")
