"""A report as one netCDF file. It holds the responses and the draws; all else follows from them and the seed.

Format 1: the root has the attributes `format` and `format_version`, and JSON in the variable `description`.
The group `responses` is what `responses.to_dataset` writes, and `fits/NAME` has each model's draws.
"""

import hashlib
import json
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import xarray as xr

from raschreport.analysis import Analysis
from raschreport.errors import DataError
from raschreport.history import History
from raschreport.models.axis import Axis
from raschreport.models.fit import Fit
from raschreport.progress import Progress
from raschreport.render import atomic
from raschreport.responses import from_dataset, to_dataset
from raschreport.settings import Settings

FORMAT_VERSION = 1
_RECORD = ("log_density", "diverging", "energy")


def _checksum(tree: xr.DataTree) -> str:
    """HDF5 does not notice a changed byte in an array."""
    digest = hashlib.sha256()
    for node in sorted(tree.subtree, key=lambda node: node.path):
        for name in sorted(map(str, node.data_vars)):
            digest.update(np.ascontiguousarray(node[name].to_numpy()).data)
    return digest.hexdigest()


def save(path: Path, analysis: Analysis, history: History, texts: dict[str, str]) -> None:
    fits = dict(analysis.fits)
    description = {
        "settings": analysis.settings.arguments(),
        "history": asdict(replace(history, earlier=tuple(history.outcomes()))),
        "texts": texts,
        "fits": {
            name: {"grid": [asdict(axis) for axis in fit.grid], "warm_up": fit.warm_up, "runs": fit.runs}
            for name, fit in fits.items()
        },
    }
    groups = {
        "/": xr.Dataset(
            {"description": ("json_byte", np.frombuffer(json.dumps(description).encode(), np.uint8))}
        ),
        "responses": to_dataset(analysis.responses),
    }
    for name, fit in fits.items():
        record = {key: (("chain", "draw"), getattr(fit, key)) for key in _RECORD}
        groups[f"fits/{name}"] = xr.Dataset(
            {"chains": (("chain", "draw", "parameter"), fit.chains), **record}
        )
    tree = xr.DataTree.from_dict(groups)
    tree.attrs = {"format": "raschreport", "format_version": FORMAT_VERSION, "sha256": _checksum(tree)}
    with atomic(path) as temporary:
        tree.to_netcdf(temporary, engine="h5netcdf")


def load(path: Path, progress: Progress) -> tuple[Analysis, History, dict[str, str]]:
    if not path.is_file():
        raise DataError(f"There is no file {path}.")
    damaged = f"{path.name} is damaged, or is not a saved report."
    try:
        with xr.open_datatree(path, engine="h5netcdf", phony_dims="sort") as opened:
            tree = opened.load()
    except (OSError, ValueError, KeyError, RuntimeError, TypeError) as error:
        raise DataError(damaged) from error
    if tree.attrs.get("format") != "raschreport" or "format_version" not in tree.attrs:
        raise DataError(damaged)
    if tree.attrs["format_version"] > FORMAT_VERSION:
        raise DataError(
            f"{path.name} was saved by a newer raschreport, in format {tree.attrs['format_version']}. "
            f"This version reads format {FORMAT_VERSION}; upgrade raschreport to open it."
        )
    if tree.attrs.get("sha256") != _checksum(tree):
        raise DataError(damaged)
    description = json.loads(tree["description"].to_numpy().tobytes())
    responses = from_dataset(tree.children["responses"].to_dataset())
    analysis = Analysis(responses, Settings.checked(**description["settings"]), progress)
    for name, run in description["fits"].items():
        run |= {key: tree[f"fits/{name}/{key}"].to_numpy() for key in ("chains", *_RECORD)}
        run["grid"] = tuple(Axis(**axis) for axis in run["grid"])
        analysis.fits.made[name] = Fit(analysis.models[name], **run)
    history = description["history"]
    history |= {key: tuple(value) for key, value in history.items() if isinstance(value, list)}
    return analysis, History(**history), description["texts"]
