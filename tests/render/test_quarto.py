import os
import platform
import signal
import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from raschreport.errors import RenderError
from raschreport.render import quarto

RATTLER = """
import os, pathlib
from unittest.mock import AsyncMock, Mock

Gateway, VirtualPackage, solve = Mock(), Mock(), AsyncMock()

async def install(records, prefix, **options):
    log = pathlib.Path(__file__).with_name("calls")
    first = not log.exists()
    with log.open("a") as file:
        print(prefix, file=file)
    (prefix / "bin").mkdir(parents=True)
    if first:
        raise ConnectionError("no network")
    (prefix / "bin" / ("quarto.cmd" if os.name == "nt" else "quarto")).touch(0o755)
"""


@pytest.fixture
def nothing_installed(tmp_path, monkeypatch):
    for name in ("QUARTO_PATH", quarto.NO_FETCH):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(quarto, "_installed", lambda: iter(()))
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")
    monkeypatch.setattr(quarto, "_cache_prefix", lambda: tmp_path / "cache" / "quarto")


def test_fetching_can_be_forbidden(nothing_installed, monkeypatch):
    monkeypatch.setenv(quarto.NO_FETCH, "1")
    with pytest.raises(RenderError, match=r"quarto\.org"):
        quarto.find_quarto()


@pytest.fixture
def stand_in_rattler(nothing_installed, tmp_path, monkeypatch):
    """Takes rattler's place in the fetching process. Its first install fails. Returns its log of prefixes."""
    (tmp_path / "rattler.py").write_text(RATTLER)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    return tmp_path / "calls"


def test_a_failed_fetch_is_retried_and_a_good_one_happens_once(stand_in_rattler, capsys):
    with pytest.raises(RenderError, match="no network"):
        quarto.find_quarto()
    with ThreadPoolExecutor(3) as threads:
        found = {run.result().program for run in [threads.submit(quarto.find_quarto) for _ in range(3)]}
    assert len(found) == 1 and len(stand_in_rattler.read_text().splitlines()) == 2
    assert quarto.NO_FETCH in capsys.readouterr().err


def test_a_redirected_cache_is_used_by_its_real_path(stand_in_rattler, tmp_path):
    stand_in_rattler.write_text("failed once\n")
    (real := tmp_path / "real").mkdir()
    (tmp_path / "cache").symlink_to(real)
    assert quarto.find_quarto().program.is_relative_to(real)
    assert stand_in_rattler.read_text().splitlines()[-1] == str(real / "quarto")


@pytest.fixture
def silent_proxy(nothing_installed, monkeypatch):
    """Takes every connection, and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        for name in ("https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{server.getsockname()[1]}")
        server.settimeout(30)
        yield server


def test_a_silent_proxy_ends_in_advice(silent_proxy, monkeypatch):
    monkeypatch.setattr(quarto, "_ANSWER_SECONDS", 1)
    with pytest.raises(RenderError, match=r"(?s)proxy.*quarto\.org"):
        quarto.find_quarto()


def test_ctrl_c_ends_the_wait_for_a_silent_proxy(silent_proxy):
    def interrupt():
        connection = silent_proxy.accept()[0]
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return connection

    start = time.monotonic()
    with ThreadPoolExecutor(1) as thread, pytest.raises(KeyboardInterrupt):
        accepted = thread.submit(interrupt)
        quarto.find_quarto()
    with accepted.result() as connection:
        connection.settimeout(10)
        while connection.recv(4096):  # until the fetching process has gone
            pass
    assert time.monotonic() - start < quarto._ANSWER_SECONDS / 2


def test_linux_on_arm_is_told_what_to_install(nothing_installed, monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: "Linux")
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")
    with pytest.raises(RenderError, match="linux-arm64"):
        quarto.find_quarto()


@pytest.mark.skipif(os.name == "nt", reason="the stand-ins are shell scripts")
def test_broken_shims_on_the_path_are_passed_over(tmp_path, monkeypatch):
    scripts = ["#!/no/such/python", "#!/bin/sh\nexit 1", "#!/bin/sh\necho 1.4.0", "#!/bin/sh\necho 1.9.0"]
    folders = [tmp_path / str(number) for number in range(len(scripts))]
    for folder, script in zip(folders, scripts, strict=True):
        folder.mkdir()
        (folder / "quarto").touch(0o755)
        (folder / "quarto").write_text(script + "\n")
    monkeypatch.delenv("QUARTO_PATH", raising=False)
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))
    assert quarto.find_quarto().program == folders[-1] / "quarto"


def test_quarto_path_is_obeyed(tmp_path, monkeypatch):
    program = quarto.find_quarto().program
    monkeypatch.setattr(quarto, "_installed", lambda: iter(()))
    for named in (program, program.parent):
        monkeypatch.setenv("QUARTO_PATH", str(named))
        assert quarto.find_quarto().program == program.resolve()
    monkeypatch.setenv("QUARTO_PATH", str(tmp_path))
    with pytest.raises(RenderError, match="QUARTO_PATH"):
        quarto.find_quarto()
