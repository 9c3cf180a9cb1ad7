import errno
import os
import subprocess
import sys

import pytest

from raschreport import RenderError
from raschreport.render import atomic, check_writable_file

WRITER = """
import sys
from raschreport.render.files import atomic

with atomic(sys.argv[1]) as draft:
    draft.write_text("the index")
    print(flush=True)
    input()
"""


def write(path):
    with atomic(path) as draft:
        draft.write_text("whole")


def test_a_draft_is_left_to_its_living_writer_and_removed_after_a_kill(tmp_path):
    command = [sys.executable, "-c", WRITER, tmp_path / "a.nc"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        write(tmp_path / "b.nc")
        writer.kill()
    assert "the index" in [path.read_text() for path in tmp_path.iterdir()]
    write(tmp_path / "b.nc")
    assert [path.name for path in tmp_path.iterdir()] == ["b.nc"]


def test_only_drafts_are_removed(tmp_path):
    kept = {".raschreport-export.json", ".raschreport-notes", "a.nc"}
    for name in (*kept, ".raschreport-k3_x9abc.nc"):
        (tmp_path / name).touch()
    write(tmp_path / "a.nc")
    assert {path.name for path in tmp_path.iterdir()} == kept


def test_a_folder_denied_by_its_access_list_is_tried_once(tmp_path, monkeypatch):
    """As on Windows, where `os.access` calls the folder writable and every file made in it is refused."""
    tries = []

    def denied(path, *_, **__):
        tries.append(path)
        raise PermissionError(errno.EACCES, "Access is denied")

    with monkeypatch.context() as patched, pytest.raises(RenderError, match="Access is denied"):
        patched.setattr(os, "open", denied)
        check_writable_file(tmp_path / "a.html")
    assert len(tries) == 1


def test_a_drive_without_locks_can_be_written_to(tmp_path, monkeypatch):
    def unsupported(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", unsupported)
    write(tmp_path / "a.nc")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["whole"]
