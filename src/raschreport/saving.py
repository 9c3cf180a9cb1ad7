"""A report as one netCDF file. It holds the responses and the draws; all else follows from them and the seed.

Format 2: the root has the attributes `format`, `format_version` and `sha256`, and JSON in the variable
`description`. The group `responses` is what `responses.to_dataset` writes. `fits/NAME` has the groups
`posterior`, `log_prior` and `sample_stats`, under the PyMC model's names, and `parameters` and
`prior_parameters`, under the names of `models.parameters.Parameters`. The user's own population and priors
are kept as their descriptions, and as the densities that were drawn, so no code is stored. With subscales,
`subscales/NUMBER` has each one's `responses` and `fits`, and the JSON has a list `subscales`.

Format 1 differs in its fits, which all have one normal population; see `models.storage.restore_format_1`.
"""

import hashlib
import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from raschreport.analysis import Analysis
from raschreport.battery import Battery
from raschreport.errors import DataError
from raschreport.history import History
from raschreport.models import storage
from raschreport.models.model import Own
from raschreport.models.population import Population
from raschreport.progress import Progress
from raschreport.render import atomic
from raschreport.responses import from_dataset, to_dataset
from raschreport.settings import Settings
from raschreport.use.terms import Terms

FORMAT_VERSION = 2
# In the JSON, {_OWN: description} stands for a function or distribution of the user's.
_OWN = "user's own"


def _checksum(tree: xr.DataTree) -> str:
    """HDF5 does not notice a changed byte in an array."""
    digest = hashlib.sha256()
    for node in sorted(tree.subtree, key=lambda node: node.path):
        for name in sorted(map(str, node.data_vars)):
            digest.update(np.ascontiguousarray(node[name].to_numpy()).data)
    return digest.hexdigest()


def _described(
    analysis: Analysis | Battery, history: History
) -> tuple[dict[str, Any], dict[str, xr.Dataset]]:
    """The JSON and the groups of a scale, or of each subscale."""
    own = {"history": asdict(replace(history, earlier=tuple(history.outcomes(analysis)), subscales={}))}
    if isinstance(analysis, Battery):
        parts = {name: _described(part, history.of_subscale(name)) for name, part in analysis.parts.items()}
        return own | {"subscales": [{"name": name, **found} for name, (found, _) in parts.items()]}, {
            f"subscales/{number}/{key}": group
            for number, (_, groups) in enumerate(parts.values())
            for key, group in groups.items()
        }
    fits = {name: storage.describe_fit(fit) for name, fit in analysis.fits.items()}
    return own | {
        "terms": analysis.terms.stored(),
        "population": storage.describe_population(analysis.population),
        "fits": {name: described for name, (described, _) in fits.items()},
    }, {
        "responses": to_dataset(analysis.responses),
        **{f"fits/{name}/{key}": group for name, (_, own) in fits.items() for key, group in own.items()},
    }


def save(path: Path, analysis: Analysis | Battery, history: History, texts: dict[str, str]) -> None:
    description, groups = _described(analysis, history)
    description |= {"settings": analysis.settings.arguments(), "texts": texts}
    text = json.dumps(description, default=lambda own: {_OWN: own.description})
    root = xr.Dataset({"description": ("json_byte", np.frombuffer(text.encode(), np.uint8))})
    tree = xr.DataTree.from_dict({"/": root, **groups})
    tree.attrs = {"format": "raschreport", "format_version": FORMAT_VERSION, "sha256": _checksum(tree)}
    with atomic(path) as temporary:
        tree.to_netcdf(temporary, engine="h5netcdf")


def _read(path: Path) -> xr.DataTree:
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
            f"This version reads up to format {FORMAT_VERSION}; upgrade raschreport to open it."
        )
    if tree.attrs.get("sha256") != _checksum(tree):
        raise DataError(damaged)
    return tree


def _settings(saved: dict[str, Any], given: dict[str, Any]) -> Settings:
    """The saved settings, with the user's own population and priors given again."""
    settings = Settings.checked(**saved)
    again = Settings.checked(**saved | {name: value for name, value in given.items() if value is not None})
    before, after = (
        json.dumps(own.arguments(), default=lambda o: o.description) for own in (settings, again)
    )
    if before != after:
        raise DataError("population= and priors= must be the ones that the saved report was fitted with.")
    return again


def load(path: Path, progress: Progress, **own: Any) -> tuple[Analysis | Battery, History, dict[str, str]]:
    """`own` may give the user's `population` and `priors` again."""
    tree = _read(path)
    description = json.loads(
        tree["description"].to_numpy().tobytes(), object_hook=lambda d: Own(d[_OWN]) if _OWN in d else d
    )
    settings = _settings(description["settings"], own)
    history = _history(description["history"])
    if "subscales" not in description:
        return _analysis(tree, description, settings, progress), history, description["texts"]
    saved = {
        own["name"]: (tree.children["subscales"].children[str(n)], own)
        for n, own in enumerate(description["subscales"])
    }
    parts = {name: _analysis(*own, settings, progress) for name, own in saved.items()}
    history = replace(history, subscales={name: _history(own["history"]) for name, (_, own) in saved.items()})
    return Battery(parts, settings, progress), history, description["texts"]


def _history(saved: dict[str, Any]) -> History:
    saved |= {key: tuple(value) for key, value in saved.items() if isinstance(value, list)}
    return History(**saved)


def _analysis(
    tree: xr.DataTree, description: dict[str, Any], settings: Settings, progress: Progress
) -> Analysis:
    terms = Terms.restored(description["terms"]) if "terms" in description else None
    analysis = Analysis(from_dataset(tree.children["responses"].to_dataset()), settings, progress, terms)
    analysis.families = list(description["fits"])
    first = tree.root.attrs["format_version"] == 1
    function = settings.population if isinstance(settings.population, Own) else None
    analysis.population = (
        Population() if first else storage.restore_population(description["population"], function)
    )
    for name, described in description["fits"].items():
        saved = analysis.models[name], described, tree.children["fits"].children[name]
        fit = storage.restore_format_1(*saved, settings.seed) if first else storage.restore_fit(*saved)
        analysis.fits.made[name] = fit
    return analysis
