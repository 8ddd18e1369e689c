"""A stand-in for W&B's server, on loopback. As a web proxy too, it passes nothing on."""

import base64
import gzip
import http.server
import json
import threading
from collections import defaultdict
from contextlib import contextmanager

KEY = "local-" + "0123456789" * 4


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if not self.path.startswith("/"):
            self.server.outside.append(self.path)
            self.send_error(404)
            return
        if self.headers.get("Content-Encoding") == "gzip":
            body = gzip.decompress(body)
        key = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic "))
        if self.path == "/graphql" and key != f"api:{KEY}".encode():
            self.send_error(401)
            return
        answer = {}
        if self.path == "/graphql":
            answer = {"data": self._graphql(**json.loads(body))}
        elif self.path.endswith("/file_stream"):
            lines = json.loads(body).get("files", {}).get("wandb-history.jsonl", {})
            self.server.history[self.path.split("/")[-2]] += map(
                json.loads, lines.get("content", ())
            )
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_GET = do_PUT = do_CONNECT = do_POST

    def _graphql(self, query, variables=None, **_):
        given = {name: value for name, value in (variables or {}).items() if value}
        if "upsertBucket" in query:
            name = given.get("name") or given["id"]
            self.server.runs[name] |= given
            project = {"id": "1", "name": "shapestudy", "entity": {"id": "1", "name": "ada"}}
            return {"upsertBucket": {"bucket": {"id": name, "name": name, "project": project}}}
        if "createRunFiles" in query:
            return {"createRunFiles": {"runID": "1", "uploadHeaders": [], "files": []}}
        return {"viewer": {"id": "1", "entity": "ada", "username": "ada", "flags": "{}"}}

    def log_message(self, *_):
        pass


@contextmanager
def wandb_server():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.runs, server.history, server.outside = defaultdict(dict), defaultdict(list), []
        server.address = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
