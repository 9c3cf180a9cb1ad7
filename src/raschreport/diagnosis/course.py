"""Following the steps to their end: allow for one cause, look again, and stop if that leads nowhere."""

from dataclasses import dataclass, replace

from raschreport.diagnosis.examination import Examination
from raschreport.diagnosis.findings import Finding, Outlook, Step

MOST_STEPS = 6
# Dropping and merging may cost this share of the items, and this much reliability. What a sum takes away was
# never there, and does not count.
MOST_DROPPED, MOST_LOST = 1 / 3, 0.1
# Sums may leave no fewer than this share of the items.
FEWEST_LEFT = 0.45


@dataclass(frozen=True)
class Course:
    # The causes that matter, in the order of their steps, and those that remain and do not.
    major: list[Finding]
    minor: list[Finding]
    outlook: Outlook


def follow(start: Examination, most: int = MOST_STEPS) -> Course:
    now, lost = start, 0.0
    major: list[Finding] = []
    steps: list[Step] = []

    def outlook(end: str, **subscales: Outlook) -> Outlook:
        sizes = (start.items, now.items, start.reliability, now.reliability)
        return Outlook(end, tuple(steps), *sizes, subscales)  # type: ignore[arg-type]

    while now.first:
        major += now.first
        step = now.first[0].step
        if not step or len(steps) >= most:
            return Course(major, now.minor, outlook("no scale"))
        steps.append(step)
        if "subscales" in step:
            parts = {name: follow(now.within(own), most - 1) for name, own in step["subscales"].items()}
            major += [
                replace(own, subscale=own.subscale or name) for name in parts for own in parts[name].major
            ]
            minor = [
                replace(own, subscale=own.subscale or name) for name in parts for own in parts[name].minor
            ]
            return Course(major, minor, outlook("subscales", **{name: parts[name].outlook for name in parts}))
        before, now = now, now.after(step)
        if step.keys() & {"drop", "recode"} and before.first[0].cause not in ("dependence", "wording"):
            lost += before.reliability - now.reliability
        if (
            lost > MOST_LOST
            or start.items - now.items > MOST_DROPPED * start.items + 1e-9
            or len(now.responses.items) < FEWEST_LEFT * len(start.responses.items)
        ):
            return Course(major, before.minor, outlook("costly"))
    return Course(major, now.minor, outlook("one scale" if steps else "sound"))
