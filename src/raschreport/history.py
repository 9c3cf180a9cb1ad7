"""How a report came about: the call that made it, and the rounds of revision since."""

import ast
import platform
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from importlib.metadata import version
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from raschreport.analysis import Analysis
from raschreport.battery import Battery, stacked
from raschreport.diagnosis import Finding
from raschreport.models.model import FAMILIES, Own
from raschreport.settings import Settings
from raschreport.source import call, literal

# A round as it is saved: the counts of `tables["revisions"]`, and under "round" its `Round`. Format 1 has
# the counts alone.
type Outcome = dict[str, Any]

_LIBRARIES = ("raschreport", "PyMC", "nutpie", "ArviZ", "NumPy", "SciPy", "Numba")
_OWN_STAND_IN = [
    "",
    "",
    "def own(description):",
    '    sys.exit(f"Replace this call of own() by the PyMC code that the report used: {description}")',
    "",
]


def software() -> dict[str, str]:
    return {"Python": platform.python_version()} | {name: version(name.lower()) for name in _LIBRARIES}


@dataclass(frozen=True)
class Round:
    """One state of the items as the diagnosis sees it, which takes no sampling. Items go by their names."""

    # The model that its report is about, and the reliability of its sum score.
    model: str
    reliability: float
    findings: Sequence[Finding]
    # Each item's name, wording, parts (the original items in it), top, reversed, and n (its responses).
    items: Sequence[dict[str, Any]]
    # For each scale of the model and item: scale, item, infit, and the slope's estimate, interval and flag.
    fit: Sequence[dict[str, Any]]
    # Each item and variable with DIF that matters, if the next round put it in a sum that is not split.
    buried: Sequence[Sequence[str]] = ()

    @classmethod
    def of(cls, analysis: Analysis, revised: Analysis | None = None) -> "Round":
        diagnosis, items = analysis.diagnosis, analysis.responses.items
        with analysis.progress.stage("Looking for causes"):
            fit = diagnosis.evidence("slopes", FAMILIES[analysis.reported].scales)
            findings, hidden = diagnosis.findings, diagnosis.buried_in(revised.responses) if revised else ()
        names = {item.column: item.name for item in items}
        answers = (analysis.patterns.count @ (analysis.patterns.values >= 0)).tolist()
        described = [
            {key: getattr(item, key) for key in ("name", "wording", "top", "reversed")}
            | {"parts": list(item.parts), "n": count}
            for item, count in zip(items, answers, strict=True)
        ]
        rows: Any = fit.assign(item=[names[column] for column in fit["item"]]).to_dict("records")
        buried = [[name, own.variable] for own in hidden for name in own.items]
        return cls(
            analysis.reported, float(diagnosis.outlook.reliability_before), findings, described, rows, buried
        )

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> "Round":
        known = {own.name for own in fields(Finding)}
        findings = [Finding(**{k: v for k, v in own.items() if k in known}) for own in saved["findings"]]
        return replace(cls(**saved), findings=findings)


@dataclass(frozen=True)
class History:
    # The constructor's name and its data arguments, then each `revise` call, as Python source.
    constructor: str
    arguments: dict[str, str]
    revisions: tuple[str, ...] = ()
    changes: tuple[str, ...] = ("None (the original items)",)
    # What each earlier round found, or the analysis that can say.
    earlier: tuple[Outcome | Analysis, ...] = ()
    software: dict[str, str] = field(default_factory=software)
    # With subscales, each has the rounds that changed it, and the whole has no `earlier`.
    subscales: dict[str, "History"] = field(default_factory=dict)
    # A subscale's script has these in place of `revisions`: the whole's, its choice, and its own since.
    calls: tuple[str, ...] = ()

    @classmethod
    def of(cls, constructor: str, arguments: dict[str, Any]) -> "History":
        return cls(
            constructor, {name: literal(value) for name, value in arguments.items() if value is not None}
        )

    def after(
        self, analysis: Any, arguments: dict[str, Any], change: str, method: str = "revise"
    ) -> "History":
        given = {name: value for name, value in arguments.items() if value is not None}
        return replace(
            self,
            revisions=(*self.revisions, call(f"report.{method}", given)),
            calls=self.calls and (*self.calls, call(f"report.{method}", given)),
            changes=(*self.changes, change),
            earlier=(*self.earlier, analysis),
            software=software(),
        )

    def of_subscale(self, name: str) -> "History":
        own, calls = self.subscales.get(name, self), self.calls or self.revisions
        return replace(own, calls=(*calls, f"report.subscales[{literal(name)}]"))

    def actions(self, revision: int) -> set[str | None]:
        """The arguments of `revise` that a revision used, counted from 0."""
        return {
            node.arg for node in ast.walk(ast.parse(self.revisions[revision])) if type(node) is ast.keyword
        }

    def _steps(self, final: Analysis | Battery) -> list[tuple[Any, Any]]:
        """Each earlier round with the next, which is an analysis wherever the earlier one is."""
        return list(pairwise([*self.earlier, final]))

    def rounds(self, final: Analysis) -> list[Round | None]:
        """The earlier rounds, with None for one that was saved in format 1. Nothing is sampled for them."""
        return [
            Round.of(own, later)
            if isinstance(own, Analysis)
            else own.get("round") and Round.restored(own["round"])
            for own, later in self._steps(final)
        ]

    def outcomes(self, final: Analysis | Battery) -> list[Outcome]:
        return [
            _outcome(own, later) if isinstance(own, Analysis) else own for own, later in self._steps(final)
        ]

    def table(self, analysis: Analysis | Battery) -> pd.DataFrame:
        if isinstance(analysis, Battery):
            return stacked({name: self.of_subscale(name).table(own) for name, own in analysis.parts.items()})
        table = pd.DataFrame([*self.outcomes(analysis), _outcome(analysis)]).drop(columns="round")
        return pd.concat([pd.DataFrame({"round": table.index, "change": self.changes}), table], axis=1)

    def script(
        self,
        settings: Settings,
        texts: dict[str, str],
        omit: Sequence[str] = (),
        theme: Mapping[str, Any] | None = None,
    ) -> str:
        own: list[Own] = []

        def source(value: Any) -> str:
            """A report keeps only a description of the user's own population and priors."""
            if isinstance(value, Own):
                own.append(value)
                return f"own({literal(value.description)})"
            if isinstance(value, dict):
                return "{" + ", ".join(f"{literal(k)}: {source(inner)}" for k, inner in value.items()) + "}"
            return literal(value)

        # matplotlib reads a cycle of colours back from its text.
        look = {
            key: str(value) if key == "axes.prop_cycle" else value for key, value in (theme or {}).items()
        }
        given = settings.arguments() | ({"theme": look} if look else {})
        arguments = self.arguments | {name: source(value) for name, value in given.items()}
        versions = ", ".join(f"{name} {number}" for name, number in self.software.items())
        omitted = f", omit={literal(list(omit))}" if omit else ""
        lines = [
            '"""Repeats the analysis: python reproduce.py DATA_FILE [OUTPUT ...]',
            "",
            "The data are not part of this folder. If they were given as a DataFrame, save it as Parquet.",
            f"The numbers came from {versions}.",
            '"""',
            "",
            "import sys",
            *["from pathlib import Path"]
            * ("Path(__file__)" in str([arguments, self.revisions, self.calls])),
            "",
            "from raschreport import RaschReport",
            *(_OWN_STAND_IN if own else []),
            "",
            f"report = {self.constructor}(",
            "    sys.argv[1],",
            *(f"    {name}={value}," for name, value in arguments.items()),
            ")",
            *(f"report = {revision}" for revision in self.calls or self.revisions),
            *(f"report.add_text({literal(key)}, {literal(text)})" for key, text in texts.items()),
            f'report.render(*(sys.argv[2:] or ["reproduced.html"]){omitted})',
        ]
        return "\n".join(lines) + "\n"


def _outcome(analysis: Analysis, revised: Analysis | None = None) -> Outcome:
    """The counts are on the partial credit scale, which every round has, and are NaN where untested."""

    def table(name: str) -> pd.DataFrame:
        return analysis.table(name, ["pcm"])

    def flagged(rows: pd.DataFrame, by: str | None = "item") -> float:
        found = rows[rows["flag"]]
        return np.nan if rows["p_adj"].isna().all() else found[by].nunique() if by else len(found)

    found = Round.of(analysis, revised)
    return {
        "items": len(analysis.columns),
        "items_flagged": flagged(pd.concat([table("infit"), table("restscore")])),
        "pairs_flagged": flagged(table("q3"), None),
        "items_disordered": int(table("disorder")["flag"].sum()),
        "items_with_dif": flagged(table("dif")),
        "reliability": table("reliability")["estimate"].item(),
        "model": found.model,
        "causes": ", ".join(dict.fromkeys(own.cause for own in found.findings if own.matters)),
        "round": asdict(found),
    }
