"""A stand-in for the Hub on loopback, and processes that know no other."""

import base64
import hashlib
import json
import os
import re
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

GUARD = """
import huggingface_hub.constants
assert huggingface_hub.constants.ENDPOINT.startswith("http://127.0.0.1:")
"""


class Hub(ThreadingHTTPServer):
    """`files` holds each repository's files by path, and `commits` the paths that each commit added."""

    def __init__(self, home):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.home = f"http://127.0.0.1:{self.server_port}", home
        self.files, self.commits, self.private = {}, [], set()

    def run(self, code, *arguments, cwd=None):
        """What a fresh Python prints last, as JSON."""
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        environment |= {"HF_ENDPOINT": self.url, "HF_TOKEN": "hf_dummy", "HF_HOME": str(self.home)}
        environment |= {"HF_HUB_DISABLE_XET": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "HF_UPDATE_DOWNLOAD_COUNTS": "0"}
        environment |= {"OMP_NUM_THREADS": "1", "PYTHONPATH": str(Path(__file__).parent)}
        command = [sys.executable, "-c", GUARD + code, *map(str, arguments)]
        run = subprocess.run(command, capture_output=True, text=True, env=environment, cwd=cwd or self.home)
        assert run.returncode == 0, run.stderr[-4000:]
        return json.loads(run.stdout.splitlines()[-1])


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, body, status=200, **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in (headers | {"Content_Length": len(body)}).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def do_POST(self):
        hub, body = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path == "/api/repos/create":
            asked = json.loads(body)
            repo = f"{asked.get('organization') or 'you'}/{asked['name']}"
            hub.files.setdefault(repo, {})
            hub.private |= {repo} if asked.get("private") or asked.get("visibility") == "private" else set()
            return self.reply({"url": f"{hub.url}/{repo}"})
        if "/preupload/" in self.path:
            usual = {"uploadMode": "regular", "shouldIgnore": False}
            return self.reply({"files": [{"path": file["path"], **usual} for file in json.loads(body)["files"]]})
        if match := re.match(r"/api/models/(.+)/commit/", self.path):
            lines = [line["value"] for line in map(json.loads, body.splitlines()) if line["key"] == "file"]
            hub.files[match[1]] |= {line["path"]: base64.b64decode(line["content"]) for line in lines}
            hub.commits.append((match[1], [line["path"] for line in lines]))
            return self.reply({"commitUrl": f"{hub.url}/{match[1]}/commit/{'0' * 40}", "commitOid": "0" * 40})
        if match := re.match(r"/api/datasets/(.+)/paths-info/", self.path):
            return self.reply(self.listing(hub.files[match[1]], lambda path: f"paths={path}" in unquote(body.decode())))
        self.reply({})

    def listing(self, files, wanted):
        return [
            {"type": "file", "path": path, "size": len(files[path]), "oid": digest(files[path])}
            for path in files
            if wanted(path)
        ]

    def do_GET(self):
        pattern = r"/(api/)?(?:models/|datasets/)?([^/]+/[^/]+)(?:/(revision|tree|resolve)/[^/]+(?:/(.*))?)?"
        match = re.fullmatch(pattern, unquote(urlsplit(self.path).path))
        if not match or match[2] not in self.server.files:
            return self.reply({}, 404, X_Error_Code="RepoNotFound")
        _, repo, verb, path = match.groups()
        files = self.server.files[repo]
        commit = digest(b"".join(files.values()))
        if verb == "resolve" and path in files:
            return self.reply(files[path], ETag=f'"{digest(files[path])}"', X_Repo_Commit=commit)
        if verb == "tree" and not path:
            return self.reply(self.listing(files, bool))
        if verb in (None, "revision"):
            return self.reply({"id": repo, "sha": commit, "siblings": [{"rfilename": path} for path in files]})
        self.reply({}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=commit)

    do_HEAD = do_GET


def digest(content):
    return hashlib.sha1(content).hexdigest()
