"""Stands in for the one thing that the API server asks of a kubelet here: the files under containerLogs."""

import ssl
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class Logs(SimpleHTTPRequestHandler):
    def translate_path(self, path):
        return super().translate_path(path.removeprefix("/containerLogs"))


server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), partial(Logs, directory=Path("containerLogs").resolve()))
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain("tls.crt", "tls.key")
server.socket = tls.wrap_socket(server.socket, server_side=True)
print("listening", flush=True)
server.serve_forever()
