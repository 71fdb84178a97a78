"""A Python package index and an npm registry on loopback, which need a password."""

import base64
import http.server
import io
import json
import tarfile
import threading
import zipfile

LOGIN = "ann:cone-six"
# A build back end that records what it can see, and tries to write outside its environment.
BACKEND = """
import os, zipfile
def build_wheel(folder, config_settings=None, metadata_directory=None):
    try:
        open({outside!r}, "w")
    except OSError:
        pass
    with zipfile.ZipFile(f"{{folder}}/built-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("built.py", f"SEEN = {{str(os.environ)!r}}")
        wheel.writestr("built-1.0.dist-info/METADATA", "Metadata-Version: 2.1\\nName: built\\nVersion: 1.0\\n")
        wheel.writestr("built-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr("built-1.0.dist-info/RECORD", "")
    return "built-1.0-py3-none-any.whl"
"""


def tarball(folder, files):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(f"{folder}/{name}")
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return data.getvalue()


class Index(http.server.ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.pages, self.is_private, self.downloading, self.may_download = (
            {},
            False,
            threading.Event(),
            threading.Event(),
        )
        self.may_download.set()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, *_):
        """A killed installer breaks its connection, which is expected."""

    def publish(self, package, name, data):
        page = f"/simple/{package}/"
        self.pages[page + name] = data
        self.pages[page] = self.pages.get(page, b"") + f'<a href="{name}">{name}</a>'.encode()

    def wheel(self, package, version):
        data, info = io.BytesIO(), f"{package}-{version}.dist-info"
        with zipfile.ZipFile(data, "w") as wheel:
            wheel.writestr(f"{package}.py", f"VERSION = {version!r}\n")
            wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {package}\nVersion: {version}\n")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{info}/RECORD", "")
        self.publish(package, f"{package}-{version}-py3-none-any.whl", data.getvalue())

    def source_package(self, outside):
        project = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
        files = {"pyproject.toml": project, "backend.py": BACKEND.format(outside=str(outside))}
        self.publish("built", "built-1.0.tar.gz", tarball("built-1.0", files))

    def node_package(self, name, files, **manifest):
        manifest |= {"name": name, "version": "1.0.0"}
        self.pages[f"/{name}.tgz"] = tarball("package", {"package.json": json.dumps(manifest), **files})
        versions = {"1.0.0": manifest | {"dist": {"tarball": f"http://{self.address}/{name}.tgz"}}}
        self.pages[f"/{name}"] = json.dumps(
            {"name": name, "dist-tags": {"latest": "1.0.0"}, "versions": versions}
        ).encode()


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        accepted = [f"Basic {base64.b64encode(LOGIN.encode()).decode()}", f"Bearer {LOGIN}"]
        body = self.server.pages.get(self.path)
        if self.path.endswith(".whl"):
            self.server.downloading.set()
            self.server.may_download.wait()
        if self.server.is_private and not self.path.endswith(".tgz") and self.headers["Authorization"] not in accepted:
            self.send_error(401)
        elif body is None:
            self.send_error(404)
        else:
            self.send_response(200)
            self.send_header("Content-Type", "text/html" if self.path.endswith("/") else "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET  # noqa: N815

    def log_message(self, *_):
        pass
