"""How a report came about: the call that made it, and the rounds of revision since."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from raschreport.analysis import Analysis
from raschreport.battery import Battery, stacked
from raschreport.sections import calibration, flags
from raschreport.sections.results import Results
from raschreport.sections.supplement import software
from raschreport.settings import Settings
from raschreport.source import call, literal

type Outcome = dict[str, float]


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

    def after(self, analysis: Any, arguments: dict[str, Any], change: str) -> "History":
        given = {name: value for name, value in arguments.items() if value is not None}
        return replace(
            self,
            revisions=(*self.revisions, call("report.revise", given)),
            calls=self.calls and (*self.calls, call("report.revise", given)),
            changes=(*self.changes, change),
            earlier=(*self.earlier, analysis),
            software=software(),
        )

    def of_subscale(self, name: str) -> "History":
        own, calls = self.subscales.get(name, self), self.calls or self.revisions
        return replace(own, calls=(*calls, f"report.subscales[{literal(name)}]"))

    def outcomes(self) -> list[Outcome]:
        return [_outcome(found) if isinstance(found, Analysis) else found for found in self.earlier]

    def table(self, analysis: Analysis | Battery) -> pd.DataFrame:
        if isinstance(analysis, Battery):
            return stacked({name: self.of_subscale(name).table(own) for name, own in analysis.parts.items()})
        table = pd.DataFrame([*self.outcomes(), _outcome(analysis)])
        return pd.concat([pd.DataFrame({"round": table.index, "change": self.changes}), table], axis=1)

    def script(self, settings: Settings, texts: dict[str, str], omit: Sequence[str] = ()) -> str:
        arguments = self.arguments | {name: literal(value) for name, value in settings.arguments().items()}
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
            "",
            "from raschreport import RaschReport",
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


def _outcome(analysis: Analysis) -> Outcome:
    r = Results(analysis)
    fit_tested, pairs_tested = flags.item_fit(r, "pcm")["tested"].any(), len(flags.pairs(r, "pcm"))
    dif_tested = analysis.groupings and r("dif", "pcm")["p_adj"].notna().any()
    return {
        "items": r.items,
        "items_flagged": len(flags.misfitting(r, "pcm")) if fit_tested else np.nan,
        "pairs_flagged": len(flags.dependent(r, "pcm")) if pairs_tested else np.nan,
        "items_disordered": len(calibration.disordered(r, "pcm")),
        "items_with_dif": flags.biased(r, "pcm")["item"].nunique() if dif_tested else np.nan,
        "reliability": r.row("reliability", "pcm").estimate,
    }
