"""Which model to report."""

from typing import Any

from raschreport.document.blocks import Text, md
from raschreport.models.model import FAMILIES
from raschreport.sections import numbers as n
from raschreport.sections import rules
from raschreport.sections import wording as w
from raschreport.sections.results import Results

_SIMPLEST_FIRST = ("rsm", "pcm", "hurdle")


def standings(r: Results, unit: str) -> dict[str, Any]:
    """The comparison's rows by model, the best first."""
    rows = sorted((row for row in r.rows("comparison") if row.unit == unit), key=lambda row: -row.elpd)
    return {row.model: row for row in rows}


def behind(row: Any) -> bool:
    return bool(-row.elpd_diff > max(2 * row.se_diff, rules.SMALLEST_ELPD))


def _simplest(r: Results, unit: str = "response") -> str:
    """The simplest model that is not clearly behind the best."""
    rows = standings(r, unit)
    return next(name for name in _SIMPLEST_FIRST if name in rows and not behind(rows[name]))


def recommended(r: Results) -> str:
    """The rating scale model is a partial credit model, and has no results of its own to report."""
    if r.settings.model != "auto":
        return r.settings.model
    if _simplest(r) != "hurdle":
        return "pcm"
    return "hurdle" if round(r.row("reliability", "presence").estimate, 2) >= rules.MEASURES else "pcm"


def scales(r: Results) -> tuple[str, ...]:
    """The scales of the model to report."""
    return FAMILIES[recommended(r)].scales


def _against_hurdle(r: Results) -> Text:
    rows = standings(r, "response")
    best = next(iter(rows))
    simpler = "rsm" if _simplest(r) == "rsm" else "pcm"
    rival = rows[simpler if best == "hurdle" else "hurdle"]
    gap = md(
        "(by {} in expected log predictive density, *SE* = {})",
        n.number(-rival.elpd_diff, 1),
        n.number(rival.se_diff, 1),
    )
    lead = md(
        "The {} predicts left-out responses {} the {} {}",
        r.model(best),
        "clearly better than" if behind(rival) else "better than",
        r.model(rival.model),
        gap,
    )
    if not behind(rival):
        return md("{}, but not clearly so. The {} is the one to report, as the simpler.", lead, r.model())
    if best == recommended(r):
        return md("{}, and is the one to report.", lead)
    if best == "rsm":
        return md("{}. It is a special case of the {}, which is the one to report.", lead, r.model())
    return md(
        "{}, but presence hardly separates people (reliability {}), so the {} is the one to report.",
        lead,
        n.bounded(r.row("reliability", "presence").estimate),
        r.model(),
    )


def recommendation(r: Results) -> Text:
    rows = standings(r, "response")
    hurdle_wins = [_simplest(r, unit) == "hurdle" for unit in ("response", "person")]
    return w.say(
        _against_hurdle(r) if r.hurdle else "The hurdle model does not apply to these data.",
        w.only(
            hurdle_wins[0] != hurdle_wins[1],
            f"When whole persons are left out, the hurdle model is {'' if hurdle_wins[1] else 'not '}clearly "
            "ahead, so the comparison is not firm.",
        ),
        w.only(
            _simplest(r) == "rsm",
            "Nothing is clearly lost by giving all items the same steps, as the rating scale model does.",
        ),
        w.only(
            len(rows) > 1 and any(row.n_high_k for row in rows.values()),
            "The comparison is approximate, because some responses are highly influential.",
        ),
    )
