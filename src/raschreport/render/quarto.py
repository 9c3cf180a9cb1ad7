"""Find or fetch Quarto, and run it."""

import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from raschreport.errors import RenderError
from raschreport.render import fetch
from raschreport.render.files import check_writable_folder

OLDEST = (1, 7)
FETCHED = "1.9"
NO_FETCH = "RASCHREPORT_NO_FETCH"
# Seconds to wait for `quarto --version`, for conda-forge's first answer, and for the whole download.
_VERSION_SECONDS, _ANSWER_SECONDS, _FETCH_SECONDS = 30, 60, 1800
_ADVICE = "Install Quarto {}.{} or later from https://quarto.org, or set QUARTO_PATH to it.".format(*OLDEST)
_CONDA_TOOLS = {
    "QUARTO_DENO": "deno",
    "QUARTO_PANDOC": "pandoc",
    "QUARTO_TYPST": "typst",
    "QUARTO_DART_SASS": "sass",
    "QUARTO_ESBUILD": "esbuild",
}


@dataclass(frozen=True)
class Quarto:
    program: Path

    def environment(self) -> dict[str, str]:
        """conda's Quarto cannot find its own tools unless its environment is activated or named here."""
        environment = dict(os.environ)
        # When we are called from a Quarto document, these describe that document and not ours.
        for name in list(environment):
            if name.startswith(("QUARTO_PROJECT", "QUARTO_PROFILE", "QUARTO_DOCUMENT")):
                del environment[name]
        prefix = next((p for p in self.program.parents[:3] if (p / "conda-meta").is_dir()), None)
        if prefix is not None:
            for name, tool in _CONDA_TOOLS.items():
                if found := shutil.which(tool, path=_program_folders(prefix)):
                    environment[name] = found
            for share in (prefix / "share" / "quarto", prefix / "Library" / "share" / "quarto"):
                if share.is_dir():
                    environment["QUARTO_SHARE_PATH"] = str(share)
            # Without its native HTML parser, Quarto falls back on a slower one.
            for parser in prefix.glob("lib/deno_dom.*"):
                environment["QUARTO_DENO_DOM"] = str(parser)
        return environment

    def run(self, *arguments: str, folder: Path | None = None, seconds: float | None = None) -> str:
        """Return what Quarto printed. `--quiet` would hide its errors too, so the output is captured."""
        try:
            done = subprocess.run(
                [self.program, *arguments],
                cwd=folder,
                env=self.environment(),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
                timeout=seconds,
            )
        except subprocess.TimeoutExpired:
            raise RenderError(f"{self.program} did not answer.") from None
        except OSError as error:
            raise RenderError(f"Could not run {self.program}: {error.strerror}.") from error
        log = re.sub(r"\x1b\[[\d;]*m", "", done.stdout)
        if done.returncode:
            message = re.split("(?i)stack trace", log)[0]
            if start := re.search("(?im)^error|error:", message):
                message = message[start.start() :]
            raise RenderError("Quarto failed:\n" + "\n".join(message.strip().splitlines()[-20:]))
        return log


def _program_folders(prefix: Path) -> str:
    return os.pathsep.join(str(prefix / folder) for folder in ("bin", "Library/bin", "Scripts", "."))


@cache
def _is_recent(program: Path) -> bool:
    """False too for a program that does not run, such as the shim that an uninstalled Quarto leaves."""
    try:
        printed = Quarto(program).run("--version", seconds=_VERSION_SECONDS)
    except RenderError:
        return False
    version = re.search(r"^(\d+)\.(\d+)\.", printed, re.M)
    return version is not None and (int(version[1]), int(version[2])) >= OLDEST


def _cache_prefix() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("raschreport", appauthor=False) / f"quarto-{FETCHED}"


def _installed() -> Iterator[str | None]:
    for folders in (_program_folders(Path(sys.prefix)), *os.get_exec_path()):
        yield shutil.which("quarto", path=folders)


def find_quarto() -> Quarto:
    """The one named by QUARTO_PATH, else this Python's, else the first on PATH that works, else our own."""
    if named := os.environ.get("QUARTO_PATH"):
        found = shutil.which(named) or shutil.which("quarto", path=_program_folders(Path(named)))
        if not found or not _is_recent(Path(found).resolve()):
            raise RenderError(f"QUARTO_PATH is {named}, which is not a recent, working Quarto. {_ADVICE}")
        return Quarto(Path(found).resolve())
    for found in _installed():
        if found and _is_recent(Path(found).resolve()):
            return Quarto(Path(found).resolve())
    prefix = _cache_prefix()
    if not (prefix / fetch.COMPLETE).exists():
        _fetch(prefix)
    # The Microsoft Store's Python sees a redirected cache folder, which other programs know by its real path.
    if not (found := shutil.which("quarto", path=_program_folders(prefix.resolve()))):
        raise RenderError(f"The copy of Quarto in {prefix} is damaged. Delete that folder and try again.")
    return Quarto(Path(found))


def _fetch(prefix: Path) -> None:
    if os.environ.get(NO_FETCH, "") not in ("", "0"):
        raise RenderError(f"No recent Quarto was found, and {NO_FETCH} forbids fetching it. {_ADVICE}")
    if platform.system() == "Linux" and platform.machine() in ("aarch64", "arm64"):
        raise RenderError(
            "No recent Quarto was found, and conda-forge has none for Linux on ARM. Install the linux-arm64 "
            ".deb from https://quarto.org/docs/download, or unpack the .tar.gz and set QUARTO_PATH to "
            "its folder."
        )
    try:
        check_writable_folder(prefix.parent)
        prefix.parent.mkdir(parents=True, exist_ok=True)
        prefix = prefix.parent.resolve() / prefix.name
        print(
            f"No recent Quarto was found. Fetching it once from conda-forge (about 120 MB) "
            f"into {prefix}. Set {NO_FETCH}=1 to forbid this.",
            file=sys.stderr,
        )
        done = subprocess.run(
            [sys.executable, "-P", "-X", "utf8", fetch.__file__, prefix, FETCHED, str(_ANSWER_SECONDS)],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_FETCH_SECONDS,
        )
        cause = done.stdout.strip() or done.stderr.strip()
    except subprocess.TimeoutExpired:
        cause = f"The download did not finish in {_FETCH_SECONDS // 60} minutes."
    except (RenderError, OSError) as error:
        cause = str(error)
    if not (prefix / fetch.COMPLETE).exists():
        raise RenderError(f"Could not fetch Quarto: {cause}\n{_ADVICE}")
