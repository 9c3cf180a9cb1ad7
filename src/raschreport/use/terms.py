"""What an analysis is given besides its responses: an anchor, cut-offs, and a short form's full scale."""

import warnings
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from raschreport.calibration.anchor import Anchor
from raschreport.errors import DataError
from raschreport.kernels import Bools, Ints
from raschreport.models.scores import Patterns
from raschreport.responses import Responses, key
from raschreport.responses.cells import as_list, key_of
from raschreport.responses.phrases import quoted
from raschreport.source import Beside


@dataclass(frozen=True)
class Cutoff:
    """A sum of the questionnaire's own codes: this or more."""

    given: int
    # Once a revision has changed the sum: the share of people who reached the cut-off before that.
    share: float | None = None
    # In a short form: the full scale's measure, and the ends of its interval.
    measure: tuple[float, ...] = ()
    # And the short sum of values that the model expects as many people to reach.
    cut: int | None = None

    def on(self, responses: Responses, form: Bools) -> int:
        """As a sum of a form's values.

        Where the sum has changed, it is the one that the same share of people reach, as nearly as may be.
        """
        if self.cut is not None:
            return self.cut
        if self.share is None:
            return self.given - key.constant(responses) - key.floor(responses, form)
        low, high = _used_range(responses.values[:, form])
        cuts = np.arange(low + 1, high + 1)
        return int(cuts[np.abs(key.reaching(responses, form, cuts) - self.share).argmin()])

    def carried(self, before: Responses, keyed: Responses) -> "Cutoff":
        """Ready for another sum than that of `before`. `keyed` is `before` with any wrong key mended, which
        leaves the cut-off at the same sum."""
        if self.share is not None and keyed is before:
            return self
        form = key.first_form(before)
        return replace(self, share=float(key.reaching(keyed, form, np.array([self.on(before, form)]))[0]))


def _used_range(values: Ints) -> tuple[int, int]:
    """The least and the greatest sum in the categories that were used."""
    least = values.min(axis=0, where=values >= 0, initial=127)
    return int(least.sum(dtype=int)), int(values.max(axis=0).sum(dtype=int))


@dataclass(frozen=True)
class FullScale:
    """What a short form keeps of the scale whose draws it has."""

    # Its number of questions; those that were kept, and the reliability of their sum.
    questions: int
    kept: list[str]
    reliability: float
    # "population" or "cutoffs" for what the items were chosen for; "" if they were named.
    chosen_for: str
    # The items with a diagnosis and the dependent pairs: all of them, and those in the short form.
    faults: list[list[str]]
    faults_kept: list[list[str]]
    # Rows with no response to the short form, but some to the full scale.
    silent: list[int]
    # The columns of each table that needs the full scale.
    tables: dict[str, dict[str, list[Any]]] = field(default_factory=dict)


@dataclass(frozen=True)
class Terms:
    anchor: Anchor | None = None
    cutoffs: tuple[Cutoff, ...] = ()
    full: FullScale | None = None

    def stored(self) -> dict[str, Any]:
        return asdict(replace(self, anchor=None)) | {"anchor": self.anchor and self.anchor.stored}

    @classmethod
    def restored(cls, stored: Mapping[str, Any]) -> "Terms":
        cutoffs = tuple(Cutoff(**own | {"measure": tuple(own["measure"])}) for own in stored["cutoffs"])
        anchor, full = stored["anchor"], stored["full"]
        return cls(anchor and Anchor.of(anchor), cutoffs, full and FullScale(**full))


def asked_for(scales: Mapping[str, Responses], anchor: Any, cutoffs: Any) -> dict[str, Terms]:
    """By subscale, or under "" for one scale, from the constructor's arguments."""
    if isinstance(cutoffs, Mapping):
        wanted = {str(name): own for name, own in cutoffs.items()}
        if unknown := [name for name in wanted if not name or name not in scales]:
            raise DataError(f"cutoffs= names {quoted(unknown)}, but there is no such subscale.")
    elif "" in scales or not as_list(cutoffs):
        wanted = {"": cutoffs}
    else:
        raise DataError(f'With subscales, cutoffs= goes by subscale: {{"{next(iter(scales))}": [10]}}.')
    anchors = anchored(scales, dict.fromkeys(scales, None if anchor is None else Anchor.of(anchor)), True)
    return {name: Terms(anchors[name], _cutoffs(own, wanted.get(name))) for name, own in scales.items()}


def anchor_file(terms: Mapping[str, Terms]) -> Beside | None:
    """The name under which an export holds the anchor, for the script that repeats the analysis."""
    return next((Beside(own.anchor.file_name) for own in terms.values() if own.anchor), None)


def anchored(
    scales: Mapping[str, Responses], anchors: Mapping[str, Anchor | None], strict: bool
) -> dict[str, Anchor | None]:
    """The anchor of each scale that can be linked to it.

    With `strict`, an item with other categories than the anchor's is an error. Otherwise it is a new item, as
    it should be when a revision has changed it.
    """
    found: dict[str, Anchor | None] = dict.fromkeys(scales)
    for name, responses in scales.items():
        if (anchor := anchors[name]) and (anchor.names & {item.name for item in responses.items}):
            anchor.metric(responses.items)
            objections = anchor.objections(responses, Patterns.of(responses.values))
            if objections and strict:
                raise DataError(next(iter(objections.values())))
            if any(item.name in anchor.names - set(objections) for item in responses.items):
                found[name] = anchor
    if (unlinked := [name for name in scales if anchors[name] and not found[name]]) and not any(
        found.values()
    ):
        known = quoted(sorted(anchors[unlinked[0]].names))  # type: ignore[union-attr]
        raise DataError(
            f"The anchor has no item in common with the data. It has {known}, and the data have "
            f"{quoted(item.name for own in scales.values() for item in own.items)}. Give the same items the "
            "same names."
            if strict
            else "This revision would leave no item as the anchor has it, and so no link to its metric. "
            "To go on without the anchor, make a new report."
        )
    if unlinked:
        warnings.warn(
            f"No item of {quoted(unlinked)} is in the anchor, so it has its own metric.", stacklevel=4
        )
    return found


def _cutoffs(responses: Responses, wanted: Any) -> tuple[Cutoff, ...]:
    if not (keys := list(map(key_of, as_list(wanted)))):
        return ()
    if wrong := [own for own in keys if isinstance(own, str) or not own.is_integer()]:
        raise DataError(f'cutoffs= takes whole sum scores, each meaning "this or more", not {quoted(wrong)}.')
    floor = key.floor(responses, key.first_form(responses)) + key.constant(responses)
    low, high = (floor + end for end in _used_range(responses.values))
    given = sorted({int(own) for own in keys})
    if outside := [own for own in given if not low < own <= high]:
        raise DataError(
            f"The cut-off {outside[0]} is outside the range. In the categories that were used, the sum of "
            f"the codes runs from {low} to {high}. A cut-off means that sum or more, so it must be from "
            f"{low + 1} to {high}."
        )
    return tuple(map(Cutoff, given))
