import hashlib
import shutil
import ssl
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tgx.datasets import Email, download
from tgx.datasets.download import MIRROR_VARIABLE, DownloadError, RemoteFile

FILES = {"edges.txt": b"0 1\n1 2\n", "labels.txt": b"0 0\n1 1\n2 1\n"}


class Handler(BaseHTTPRequestHandler):
    """Serves FILES. The first part of the path names a way to fail."""

    def do_GET(self):
        self.server.paths.append(self.path)
        _, mode, *_, name = self.path.split("/")
        if mode == "missing":
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", str(len(FILES[name])))
        self.end_headers()
        bodies = {"good": FILES[name], "corrupt": FILES[name][::-1]}
        self.wfile.write(bodies.get(mode, FILES[name][:4]))
        if mode == "stalled":
            self.server.finished.wait(10)
        return None

    def log_message(self, *args):
        pass


@contextmanager
def serving(tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.paths, server.finished = [], threading.Event()
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.finished.set()
            server.shutdown()


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv(MIRROR_VARIABLE, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving() as server:
        yield server


def published_at(url):
    class Tiny(Email):
        name = "Tiny"
        files = tuple(
            RemoteFile(f"{url}/{name}", hashlib.sha256(body).hexdigest())
            for name, body in FILES.items()
        )

    return Tiny


def test_each_missing_file_is_downloaded_once(server, tmp_path):
    dataset, raw = published_at(f"{server.url}/good"), tmp_path / "Tiny/raw"
    raw.mkdir(parents=True)
    (raw / "labels.txt").write_bytes(FILES["labels.txt"])
    for _ in range(2):
        assert dataset(tmp_path)[0].edge_index.tolist() == [[0, 1, 1, 2], [1, 0, 2, 1]]
    assert server.paths == ["/good/edges.txt"]
    assert {path.name: path.read_bytes() for path in raw.iterdir()} == FILES


@pytest.mark.parametrize(
    ("mode", "cause"),
    [("missing", "404"), ("corrupt", "checksum"), ("cut", "cut short"), ("stalled", "timed out")],
)
def test_a_failure_explains_itself_and_leaves_nothing(server, tmp_path, monkeypatch, mode, cause):
    if mode == "stalled":
        monkeypatch.setattr(download, "TIMEOUT_SECONDS", 0.3)
    with pytest.raises(DownloadError, match=cause) as error:
        published_at(f"{server.url}/{mode}")(tmp_path)
    assert f"{server.url}/{mode}/edges.txt" in str(error.value)
    assert str(tmp_path / "Tiny/raw/edges.txt") in str(error.value)
    assert not list((tmp_path / "Tiny/raw").iterdir())


def test_an_oversized_answer_is_refused(server, tmp_path, monkeypatch):
    monkeypatch.setattr(download, "MAX_BYTES", 5)
    with pytest.raises(DownloadError, match="limit of 5 bytes"):
        published_at(f"{server.url}/good")(tmp_path)


def test_a_mirror_url_replaces_the_publisher(server, tmp_path, monkeypatch):
    monkeypatch.setenv(MIRROR_VARIABLE, f"{server.url}/good/")
    assert published_at(f"{server.url}/missing")(tmp_path)[0].num_nodes == 3
    assert server.paths == [f"/good/Tiny/raw/{name}" for name in FILES]


def test_a_mirror_folder_replaces_the_publisher(server, tmp_path, monkeypatch):
    raw = tmp_path / "a mirror #1/Tiny/raw"
    raw.mkdir(parents=True)
    for name, body in FILES.items():
        (raw / name).write_bytes(body)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(MIRROR_VARIABLE, "a mirror #1")
    assert published_at(f"{server.url}/missing")("root")[0].num_nodes == 3
    assert not server.paths


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_only_a_trusted_certificate_is_accepted(server, tmp_path, monkeypatch):
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key -out cert"
    command += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    with serving(tls) as secure:
        dataset = published_at(f"{secure.url}/good")
        with pytest.raises(DownloadError, match="CERTIFICATE_VERIFY_FAILED"):
            dataset(tmp_path)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
        monkeypatch.setattr("urllib.request._opener", None)  # It keeps the roots it first read.
        assert dataset(tmp_path)[0].num_nodes == 3


def test_a_git_blob_id_serves_as_a_checksum(tmp_path):
    # The id that `git hash-object` gives for this content.
    file = RemoteFile("a/b", "ce013625030ba8dba906f756967f9e9ca394464a", is_git_blob=True)
    for content, matches in [(b"hello\n", True), (b"hello", False)]:
        (tmp_path / "b").write_bytes(content)
        assert file.matches(tmp_path / "b") == matches
