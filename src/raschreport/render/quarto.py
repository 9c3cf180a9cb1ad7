"""Find or fetch Quarto, and run it."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from raschreport.errors import RenderError

OLDEST = (1, 7)
FETCHED = "1.9"
NO_FETCH = "RASCHREPORT_NO_FETCH"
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

    def run(self, *arguments: str, folder: Path | None = None) -> str:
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
            )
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
    version = re.search(r"^(\d+)\.(\d+)\.", Quarto(program).run("--version"), re.M)
    return version is not None and (int(version[1]), int(version[2])) >= OLDEST


def _cache_prefix() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("raschreport", appauthor=False) / f"quarto-{FETCHED}"


def _installed() -> Iterator[str | None]:
    yield shutil.which("quarto", path=_program_folders(Path(sys.prefix)))
    yield shutil.which("quarto")


def find_quarto() -> Quarto:
    """The one named by QUARTO_PATH, else this Python's, else the one on PATH, else our own copy."""
    if named := os.environ.get("QUARTO_PATH"):
        found = shutil.which(named) or shutil.which("quarto", path=_program_folders(Path(named)))
        if not found or not _is_recent(Path(found).resolve()):
            raise RenderError(f"QUARTO_PATH is {named}, which is not a recent Quarto. {_ADVICE}")
        return Quarto(Path(found).resolve())
    for found in _installed():
        if found and _is_recent(Path(found).resolve()):
            return Quarto(Path(found).resolve())
    prefix = _cache_prefix()
    if not (prefix / "complete").exists():
        if os.environ.get(NO_FETCH, "") not in ("", "0"):
            raise RenderError(f"No recent Quarto was found, and {NO_FETCH} forbids fetching it. {_ADVICE}")
        _fetch_once(prefix)
    if not (found := shutil.which("quarto", path=_program_folders(prefix))):
        raise RenderError(f"The copy of Quarto in {prefix} is damaged. Delete that folder and try again.")
    return Quarto(Path(found))


def _fetch_once(prefix: Path) -> None:
    """conda packages cannot be moved once installed, so a lock and a marker stand in for a rename."""
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    from filelock import FileLock

    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{prefix}.lock"):
            if (prefix / "complete").exists():
                return
            print(
                f"No recent Quarto was found. Fetching it once from conda-forge (about 120 MB) "
                f"into {prefix}. Set {NO_FETCH}=1 to forbid this.",
                file=sys.stderr,
            )
            if prefix.exists():
                shutil.rmtree(prefix)
            # In a thread of its own, because a notebook already runs an event loop in this one.
            with ThreadPoolExecutor(1) as thread:
                thread.submit(asyncio.run, _install(prefix)).result()
            (prefix / "complete").touch()
    except Exception as error:
        raise RenderError(f"Could not fetch Quarto: {error}\n{_ADVICE}") from error


async def _install(prefix: Path) -> None:
    from tempfile import TemporaryDirectory

    import rattler

    with TemporaryDirectory(dir=prefix.parent, ignore_cleanup_errors=True) as downloads:
        records = await rattler.solve(
            ["conda-forge"],
            [f"quarto {FETCHED}.*"],
            gateway=rattler.Gateway(cache_dir=Path(downloads) / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=Path(downloads) / "packages", show_progress=False)
