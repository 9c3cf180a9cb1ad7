"""Following the steps to their end: allow for one cause, look again, and stop if that leads nowhere."""

from dataclasses import dataclass, replace

from raschreport.diagnosis.examination import Examination
from raschreport.diagnosis.findings import End, Finding, Outlook, Step

MOST_STEPS = 6
# The steps may cost this share of the items, and this much reliability. What dependence added was
# never there, and does not count.
MOST_DROPPED, MOST_LOST = 1 / 3, 0.1
# Sums may leave no fewer items than this, or than half of the original ones in a shorter scale.
FEWEST_LEFT = 4


@dataclass(frozen=True)
class Course:
    # The causes that matter, in the order of their steps, and those that remain and do not.
    major: list[Finding]
    minor: list[Finding]
    outlook: Outlook


def _divided(now: Examination, subscales: dict[str, list[str]], most: int) -> dict[str, Course]:
    """Each subscale's own course, with its findings marked as its own."""

    def marked(findings: list[Finding], name: str) -> list[Finding]:
        return [replace(own, subscale=", ".join(filter(None, [name, own.subscale]))) for own in findings]

    parts = {name: follow(now.within(own), most) for name, own in subscales.items()}
    return {n: Course(marked(own.major, n), marked(own.minor, n), own.outlook) for n, own in parts.items()}


def follow(start: Examination, most: int = MOST_STEPS) -> Course:
    now, lost = start, 0.0
    major: list[Finding] = []
    steps: list[Step] = []

    def ended(end: End, passed: list[Finding], parts: dict[str, Course] | None = None) -> Course:
        outlooks = {name: own.outlook for name, own in (parts or {}).items()}
        outlook = Outlook(
            end, tuple(steps), start.items, now.items, start.reliability, now.reliability, outlooks
        )
        return Course(
            major + [own for own in passed if own.matters],
            [own for own in passed if not own.matters],
            outlook,
        )

    while now.first:
        major += now.first
        step = now.first[0].step
        if not step or len(steps) >= most:
            return ended("no scale", now.passed)
        steps.append(step)
        if "subscales" in step:
            parts = _divided(now, step["subscales"], most - 1)
            return ended(
                "subscales", [own for part in parts.values() for own in part.major + part.minor], parts
            )
        before, now = now, now.after(step)
        finding = before.first[0]
        if step.keys() & {"drop", "recode", "combine"}:
            absorbed = finding.cause in ("dependence", "wording")
            lost += (
                max(finding.after - now.reliability, 0) if absorbed else before.reliability - now.reliability
            )
        if (
            lost > MOST_LOST
            or start.items - now.items > MOST_DROPPED * start.items + 1e-9
            or ("combine" in step and len(now.responses.items) < min(FEWEST_LEFT, start.items / 2))
        ):
            return ended("costly", before.passed)
    kept = [own for own in now.passed if own.kept]
    if steps or not kept:
        return ended("one scale" if steps else "sound", now.passed)
    if kept[0].step:  # the outlook shows what it would have cost
        now, steps = now.after(kept[0].step), [kept[0].step]
    return ended("costly" if steps else "no scale", start.passed)
