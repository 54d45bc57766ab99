"""Downloads from a server on loopback that fails in the ways that real connections do."""

import hashlib
import json
import socket
import struct
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock

import pytest
from huggingface_hub import _snapshot_download, constants, file_download, hf_api
from huggingface_hub.utils import _http

import tcm_lib as tcm
from tcm_lib.data import download, encoder

BODY = bytes(range(256)) * 40
PASSING = ["reset", "cut", "cut without a length", "silence", 500, 503, 429]
FILES = [encoder.WEIGHTS, *encoder.DEFAULT_PARTS]
LISTING = "listing"


class Server(ThreadingHTTPServer):
    """Plays the hub, and any publisher. `faults` says how each request for a file goes wrong."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.faults, self.asked = [*FILES, "unused.onnx"], {}, Counter()

    def stop(self):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.start(200, len(BODY))

    def do_GET(self):
        name, body = self.path.split("/", 5)[-1].lstrip("/"), BODY
        if self.path.startswith("/api/"):
            files = [{"rfilename": file} for file in self.server.files]
            about = {"id": "toy", "private": False, "downloads": 0, "likes": 0, "tags": []}
            name, body = LISTING, json.dumps(about | {"siblings": files}).encode()
        self.server.asked[name] += 1
        fault = (self.server.faults.get(name) or [None]).pop(0)
        if fault == "silence":
            self.rfile.read()  # until the client gives up
        elif isinstance(fault, int):
            self.start(fault, 0)
        else:
            self.start(200, None if fault == "cut without a length" else len(body))
            self.wfile.write(body[: len(body) // 2] if fault else body)
        if fault == "reset":
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.rfile.close()
            self.connection.close()

    def start(self, status, length):
        self.send_response(status)
        self.send_header("X-Repo-Commit", encoder.DEFAULT_REVISION)
        self.send_header("ETag", hashlib.sha256(self.path.encode()).hexdigest())
        if length is not None:
            self.send_header("Content-Length", str(length))
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    server = Server()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("TCM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.delenv("TCM_DATA_MIRROR", raising=False)
    monkeypatch.setattr(download, "FIRST_PAUSE", 0)
    monkeypatch.setattr(download, "SILENCE_SECONDS", 0.3)
    monkeypatch.setattr(encoder, "CONNECT_SECONDS", 0.3)
    settings = {  # the hub's client reads its variables once, when it is imported
        "ENDPOINT": server.url,
        "HUGGINGFACE_CO_URL_TEMPLATE": server.url + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HUB_CACHE": str(tmp_path / "hub"),
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DOWNLOAD_TIMEOUT": 0.3,
    }
    for module in (constants, file_download, _snapshot_download):  # older releases copy them
        for name, value in settings.items():
            monkeypatch.setattr(module, name, value, raising=False)
    monkeypatch.setattr(hf_api.api, "endpoint", server.url)
    for module in (file_download, _http):
        monkeypatch.setattr(module, "time", mock.Mock())  # no pauses between its own attempts
    yield server
    server.stop()
    encoder._from_hub.cache_clear()


def public_file(server):
    return download.obtain("toy/file", f"{server.url}/file", lambda p: p.read_bytes() == BODY)


def encoder_files(name=encoder.DEFAULT_ENCODER):
    encoder._from_hub.cache_clear()  # as in a new process
    folder = encoder.encoder_folder(name)
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@pytest.mark.parametrize("fault", PASSING)
def test_a_public_file_is_retried_and_then_explained(server, tmp_path, fault):
    server.faults["file"] = [fault] * 5
    with pytest.raises(tcm.InputError, match="toy/file.*tcm fetch"):
        public_file(server)
    assert not any((tmp_path / "cache" / "data" / "toy").iterdir())
    assert public_file(server).read_bytes() == BODY
    assert server.asked["file"] == 6


@pytest.mark.parametrize("name", [LISTING, encoder.WEIGHTS])
@pytest.mark.parametrize("fault", PASSING)
def test_the_encoder_is_retried(server, name, fault):
    server.faults[name] = [fault] * 2
    assert encoder_files() == dict.fromkeys(FILES, BODY)


@pytest.mark.parametrize("name", [encoder.DEFAULT_ENCODER, "someone/toy"])
@pytest.mark.parametrize("file", ["modules.json", encoder.WEIGHTS])
@pytest.mark.parametrize("fault", ["reset", "cut", 503])
def test_half_an_encoder_is_explained_and_never_used(server, name, file, fault):
    for failing in (file, LISTING):  # then the hub is down, and only the half is at hand
        server.faults = {failing: [fault] * 200}
        with pytest.raises(tcm.InputError, match="Could not get.*HF_ENDPOINT.*ngrams") as caught:
            encoder_files(name)
        assert "\n" not in str(caught.value)
    server.faults = {}
    assert encoder_files(name) == dict.fromkeys(FILES, BODY)
    server.stop()
    assert encoder_files(name) == dict.fromkeys(FILES, BODY)


def test_a_default_encoder_that_lacks_a_part_is_completed(server):
    (encoder.encoder_folder(encoder.DEFAULT_ENCODER) / "modules.json").unlink()
    assert encoder_files() == dict.fromkeys(FILES, BODY)
    server.asked.clear()
    assert encoder_files() and not server.asked


@pytest.mark.parametrize("status", [403, 404])
def test_a_refusal_is_not_retried(server, status):
    server.faults = {"file": [status], LISTING: [status]}
    for get in (lambda: public_file(server), encoder_files):
        with pytest.raises(tcm.InputError, match=f"HTTP {status}"):
            get()


def test_a_full_disk_is_not_blamed_on_the_connection(server, monkeypatch):
    full = mock.Mock(side_effect=OSError(28, "No space left on device"))
    monkeypatch.setattr("pooch.HTTPDownloader.__call__", full)
    with pytest.raises(tcm.InputError, match=r"cannot write.*\(No space left on device\)\.$"):
        public_file(server)
    assert full.call_count == 1


def test_an_encoder_without_safe_weights_is_named(server):
    server.files = ["config.json", "pytorch_model.bin"]
    with pytest.raises(tcm.InputError, match="has no model.safetensors"):
        encoder_files("someone/toy")
