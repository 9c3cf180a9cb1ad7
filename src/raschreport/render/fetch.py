"""Install Quarto from conda-forge: `python fetch.py PREFIX VERSION SECONDS`.

It runs as a process of its own, so that Ctrl-C and a time limit end it whatever the network is doing.
"""

import asyncio
import os
import shutil
import sys
from pathlib import Path

from filelock import FileLock

COMPLETE = "complete"


async def _install(prefix: Path, version: str, patience: float, downloads: Path) -> None:
    import rattler

    solving = rattler.solve(
        ["conda-forge"],
        [f"quarto {version}.*"],
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    try:
        records = await asyncio.wait_for(solving, patience)
    except TimeoutError:
        raise TimeoutError(
            f"conda-forge did not answer in {patience:g} seconds. A proxy or firewall may be in the way."
        ) from None
    await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=False)


def fetch(prefix: Path, version: str, patience: float) -> None:
    """conda packages cannot be moved once installed, so a lock and a marker stand in for a rename."""
    downloads = Path(f"{prefix}.downloads")
    with FileLock(f"{prefix}.lock"):
        if (prefix / COMPLETE).exists():
            return
        for unfinished in filter(Path.exists, (prefix, downloads)):
            shutil.rmtree(unfinished)
        try:
            asyncio.run(_install(prefix, version, patience, downloads))
        finally:
            shutil.rmtree(downloads, ignore_errors=True)
        (prefix / COMPLETE).touch()


if __name__ == "__main__":
    status = 0
    try:
        fetch(Path(sys.argv[1]), sys.argv[2], float(sys.argv[3]))
    except Exception as error:
        print(error, flush=True)
        status = 1
    # rattler's threads may still be waiting on the network, and would outlast an orderly exit.
    os._exit(status)
