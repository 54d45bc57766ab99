import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from zipfile import ZipFile

import pytest

import tcm_lib as tcm
from tcm_lib.data import download, encoder, offline, sources

CONTENT = "甘草\n".encode()


@pytest.fixture
def published(tmp_path, monkeypatch):
    """A registry of one source, served on loopback from the folder that this yields."""
    folder = tmp_path / "published"
    folder.mkdir()
    (folder / "herbs.txt").write_bytes(CONTENT)
    with ZipFile(folder / "all.zip", "w") as archive:
        for name, text in {"top/cases/2.txt": "b", "top/cases/10.txt": "a", "top/x": "!"}.items():
            archive.writestr(name, text)
    server = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)
    )
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    files = [
        {
            "file": "药.txt",
            "url": f"{url}/herbs.txt",
            "sha256": hashlib.sha256(CONTENT).hexdigest(),
        },
        {
            "file": "all.zip",
            "url": f"{url}/all.zip",
            "members": "*/cases/*.txt",
            "members_sha256": hashlib.sha256(b"ab").hexdigest(),
        },
    ]
    registry = {"toy": {"credit": "Li", "terms": "Research only.", "files": files}}
    for module in (sources, offline):
        monkeypatch.setattr(module, "registry", lambda: registry)
    monkeypatch.setenv("TCM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(download, "FIRST_PAUSE", 0)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.delenv("TCM_DATA_MIRROR", raising=False)
    yield folder
    server.shutdown()
    server.server_close()


def test_downloads_once_and_shows_the_terms_once(published, capsys):
    assert sources.fetch("toy", "药.txt").read_bytes() == CONTENT
    (published / "herbs.txt").unlink()
    assert sources.fetch("toy", "药.txt").read_bytes() == CONTENT
    assert sources.fetch("toy", "all.zip").exists()
    assert capsys.readouterr().err.count("Li. Terms: Research only.") == 1


def test_a_damaged_copy_is_downloaded_again(published):
    sources.fetch("toy", "药.txt").write_text("damaged")
    assert sources.fetch("toy", "药.txt").read_bytes() == CONTENT


@pytest.mark.parametrize(("file", "served"), [("药.txt", "herbs.txt"), ("all.zip", "all.zip")])
def test_a_corrupt_or_missing_source_says_what_to_do(published, tmp_path, file, served):
    (published / served).write_text("<html>Please log in</html>")
    with pytest.raises(tcm.InputError, match="fails its checksum.*tcm fetch"):
        sources.fetch("toy", file)
    (published / served).unlink()
    with pytest.raises(tcm.InputError, match="Could not download.*TCM_DATA_MIRROR"):
        sources.fetch("toy", file)
    assert not any((tmp_path / "cache" / "data" / "toy").iterdir())


def test_a_gathered_folder_works_offline_and_is_verified(published, tmp_path, monkeypatch):
    (downloaded := tmp_path / "encoder").mkdir()
    (downloaded / "config.json").write_text("{}")
    monkeypatch.setattr(offline, "encoder_folder", lambda _: downloaded)
    offline.gather(mirror := tmp_path / "离线 data")
    monkeypatch.setenv("TCM_DATA_MIRROR", str(mirror))
    assert sources.fetch("toy", "药.txt") == mirror / "toy" / "药.txt"
    assert encoder.encoder_folder(encoder.DEFAULT_ENCODER).is_relative_to(mirror)
    (mirror / "toy" / "药.txt").write_text("edited")
    with pytest.raises(tcm.InputError, match="fails its checksum"):
        sources.fetch("toy", "药.txt")
    offline.gather(mirror)
    assert sources.fetch("toy", "药.txt").read_bytes() == CONTENT


@pytest.mark.public
def test_the_mirror_holds_every_registered_file():
    files = [
        (name, f["file"]) for name, about in sources.registry().items() for f in about["files"]
    ]
    assert len({sources.fetch(*file) for file in files}) == len(files) > 40
