"""Two other mutating webhooks: one adds an owner, as Capsule does, and one injects a sidecar that runs as root."""

import base64
import json
import ssl
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TENANT = {
    "apiVersion": "capsule.clastix.io/v1beta2",
    "kind": "Tenant",
    "name": "solar",
    "uid": sys.argv[2],
    "controller": True,
    "blockOwnerDeletion": True,
}
SIDECAR = {"name": "sidecar", "image": "example.com/sidecar:1", "securityContext": {"runAsUser": 0}}
PATCHES = {
    "/tenant": [{"op": "add", "path": "/metadata/ownerReferences", "value": [TENANT]}],
    "/sidecar": [{"op": "add", "path": "/spec/containers/-", "value": SIDECAR}],
}


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        patch = json.dumps(PATCHES[self.path.split("?")[0]]).encode()
        review["response"] = {
            "uid": review.pop("request")["uid"],
            "allowed": True,
            "patchType": "JSONPatch",
            "patch": base64.b64encode(patch).decode(),
        }
        body = json.dumps(review).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Webhook)
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain("tls.crt", "tls.key")
server.socket = tls.wrap_socket(server.socket, server_side=True)
print("listening", flush=True)
server.serve_forever()
