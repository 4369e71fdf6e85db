"""Getting models, against a stand-in for Hugging Face on loopback."""

import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from corpus_tools.errors import SetupError
from corpus_tools.speech import models
from corpus_tools.speech.recogniser import Recogniser

FILES = {"tokenizer.json": b"{}", "model.bin": b"weights" * 100}


class Hub(BaseHTTPRequestHandler):
    """Serves lab/good and lab/cut. It refuses lab/refused, and has no other model."""

    def do_GET(self):
        file = self.path.rpartition("/")[2]
        if "/lab/refused" in self.path:
            return self.answer(403, b"")
        if "/lab/good" not in self.path and "/lab/cut" not in self.path:
            return self.answer(404, b"", {"X-Error-Code": "RepoNotFound"})
        if "/tree/" in self.path:
            listed = [{"type": "file", "path": name, "size": len(FILES[name]), "oid": name} for name in FILES]
            return self.answer(200, json.dumps(listed).encode())
        if self.path.startswith("/api/"):
            listed = {"id": "lab/model", "sha": "a" * 40, "siblings": [{"rfilename": name} for name in FILES]}
            return self.answer(200, json.dumps(listed).encode())
        cut = "/lab/cut" in self.path and file == "model.bin"
        return self.answer(200, FILES[file], {"X-Repo-Commit": "a" * 40, "ETag": f'"{file}"'}, cut)

    do_HEAD = do_GET

    def answer(self, status, body, headers=(), cut=False):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[:10] if cut else body)

    def log_message(self, *_):
        """Keeps the test's output clean."""


FETCH = """
import sys
from corpus_tools.errors import SetupError
from corpus_tools.speech.models import whisper_folder
for name in sys.argv[1:]:
    try:
        print((whisper_folder(name) / "model.bin").stat().st_size)
    except SetupError as error:
        print(error)
"""


def test_each_failed_download_gives_its_remedy_and_a_finished_one_needs_no_server(speech, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HUB_CACHE": str(tmp_path), "no_proxy": "*"}
        environment = {**os.environ, **hub, "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1"}

        def fetch(*names):
            command = [sys.executable, "-c", FETCH, *names]
            return subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True).stdout.splitlines()

        good, unknown, refused, cut, again = fetch("lab/good", "lab/wisper", "lab/refused", "lab/cut", "lab/cut")
        server.shutdown()
    assert good == "700"
    assert "neither a folder nor a model" in unknown
    assert "refused (HTTP 403)" in refused
    assert "cut off" in cut
    assert "cut off" in again
    assert fetch("lab/good") == ["700"]


def test_a_folder_that_is_missing_or_holds_something_else(speech, tmp_path, monkeypatch):
    monkeypatch.setattr(models, "user_cache", lambda: tmp_path / "cache")
    with pytest.raises(SetupError, match="does not exist"):
        models.whisper_folder(str(tmp_path / "gone"))
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    with pytest.raises(SetupError, match="it is a bert model"):
        models.whisper_folder(str(tmp_path))


def test_a_converted_folder_is_used_as_it_is_and_damage_to_it_is_noticed(engine, tmp_path):
    folder = shutil.copytree(models.whisper_folder("openai/whisper-tiny"), tmp_path / "mine")
    assert models.whisper_folder(str(folder)) == folder
    before = models.identity(str(folder))
    os.truncate(folder / "model.bin", 5000)
    assert models.identity(str(folder)) != before
    with pytest.raises(SetupError, match="cannot be loaded as a Whisper model"):
        Recogniser(str(folder), engine.device)


def test_telemetry_is_off_whatever_the_environment_says():
    code = "import os, corpus_tools.speech; print(os.environ['PYANNOTE_METRICS_ENABLED'])"
    environment = {**os.environ, "PYANNOTE_METRICS_ENABLED": "1"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True) == "0\n"
