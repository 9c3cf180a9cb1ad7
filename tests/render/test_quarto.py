import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from raschreport.errors import RenderError
from raschreport.render import quarto


@pytest.fixture
def nothing_installed(tmp_path, monkeypatch):
    for name in ("QUARTO_PATH", quarto.NO_FETCH):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(quarto, "_installed", lambda: iter(()))
    monkeypatch.setattr(quarto, "_cache_prefix", lambda: tmp_path / "cache" / "quarto")


def test_fetching_can_be_forbidden(nothing_installed, monkeypatch):
    monkeypatch.setenv(quarto.NO_FETCH, "1")
    with pytest.raises(RenderError, match=r"quarto\.org"):
        quarto.find_quarto()


def test_a_failed_fetch_is_retried_and_a_good_one_happens_once(nothing_installed, monkeypatch, capsys):
    calls = []

    async def install(prefix):
        calls.append(prefix)
        (prefix / "bin").mkdir(parents=True)
        if len(calls) == 1:
            raise ConnectionError("no network")
        (prefix / "bin" / ("quarto.cmd" if os.name == "nt" else "quarto")).touch(0o755)

    monkeypatch.setattr(quarto, "_install", install)
    with pytest.raises(RenderError, match="no network"):
        quarto.find_quarto()
    with ThreadPoolExecutor(3) as threads:
        found = {run.result().program for run in [threads.submit(quarto.find_quarto) for _ in range(3)]}
    assert len(found) == 1 and len(calls) == 2
    assert quarto.NO_FETCH in capsys.readouterr().err


def test_quarto_path_is_obeyed(tmp_path, monkeypatch):
    program = quarto.find_quarto().program
    monkeypatch.setattr(quarto, "_installed", lambda: iter(()))
    for named in (program, program.parent):
        monkeypatch.setenv("QUARTO_PATH", str(named))
        assert quarto.find_quarto().program == program.resolve()
    monkeypatch.setenv("QUARTO_PATH", str(tmp_path))
    with pytest.raises(RenderError, match="QUARTO_PATH"):
        quarto.find_quarto()
