"""The settings of a report, checked before anything is computed."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, Literal

from raschreport.errors import DataError
from raschreport.models.model import Own, Priors

# Each prior setting's allowed range. Outside it the posterior is improper for all practical purposes.
_PRIOR_RANGES = {"threshold_sd": (0.01, 100), "trait_sd": (0.01, 100), "lkj_eta": (1, 1000)}
_CHOICES = {
    "style": ("journal", "apa"),
    "residuals": ("conditional", "theta"),
    "population": ("auto", "normal", "flexible"),
    "model": ("auto", "pcm", "hurdle"),
}


@dataclass(frozen=True)
class Settings:
    title: str = "Bayesian Rasch analysis"
    authors: tuple[str, ...] = ()
    style: Literal["journal", "apa"] = "journal"
    draws: int = 1000
    chains: int = 4
    seed: int = 1
    priors: Priors = field(default_factory=Priors)
    residuals: Literal["conditional", "theta"] = "conditional"
    rating_scale: bool = False
    population: Literal["auto", "normal", "flexible"] | Own = "auto"
    model: Literal["auto", "pcm", "hurdle"] = "auto"

    @classmethod
    def checked(cls, **given: Any) -> "Settings":
        """From the constructor's arguments, where None means the default."""
        given = {name: value for name, value in given.items() if value is not None}
        if callable(given.get("population")):
            from raschreport.models import own

            given["population"] = own.population(given["population"])
        for name, allowed in _CHOICES.items():
            value = given.get(name, allowed[0])
            if not isinstance(value, Own) and not (isinstance(value, str) and value in allowed):
                words = [f'"{word}"' for word in allowed] + ["a function"] * (name == "population")
                raise DataError(f"{name}= must be {', '.join(words[:-1])} or {words[-1]}, not {value!r}.")
        for name, least in {"draws": 50, "chains": 2, "seed": 0}.items():
            if name in given:
                if not isinstance(given[name], Integral) or given[name] < least:
                    raise DataError(f"{name}= must be a whole number from {least} up, not {given[name]!r}.")
                given[name] = int(given[name])
        if "title" in given:
            given["title"] = str(given["title"])
        authors = given.pop("authors", ())
        return cls(
            authors=(authors,) if isinstance(authors, str) else tuple(map(str, authors)),
            priors=_priors(given.pop("priors", {})),
            rating_scale=bool(given.pop("rating_scale", False)),
            **given,
        )

    def arguments(self) -> dict[str, Any]:
        """Values that `checked` turns back into these settings. All are plain, bar the user's `Own`."""
        priors = {name: value for name, value in vars(self.priors).items() if value is not None}
        return vars(self) | {"authors": list(self.authors), "priors": priors}


def _priors(given: Any) -> Priors:
    names = ", ".join(setting.name for setting in fields(Priors))
    if not isinstance(given, Mapping):
        raise DataError(f"priors= must be a dict with any of the keys {names}, not {given!r}.")
    if unknown := [name for name in given if name not in (*_PRIOR_RANGES, "threshold")]:
        raise DataError(f"priors= has no setting {unknown[0]!r}. The settings are {names}.")
    return Priors(**{name: _prior(name, value) for name, value in given.items()})


def _prior(name: str, value: Any) -> Any:
    if isinstance(value, Own):
        return value
    if name == "threshold" or (name == "trait_sd" and not isinstance(value, Real | str | None)):
        from raschreport.models import own

        return own.prior(name, value)
    low, high = _PRIOR_RANGES[name]
    if not isinstance(value, Real) or math.isnan(value) or not low <= float(value) <= high:
        raise DataError(f"The prior setting {name} must be a number from {low} to {high}, not {value!r}.")
    return float(value)
