"""What was understood of the data, as plain text."""

import numpy as np

from raschreport.responses.model import MISSING, Responses
from raschreport.responses.phrases import counted


def overview(responses: Responses) -> str:
    items, values = responses.items, responses.values
    size = max(item.top for item in items) + 1
    codes = [responses.lowest + value for value in range(size)]
    responded = (values != MISSING).any(axis=1)
    rows = [["item", *map(str, codes), "missing"]]
    for item, column in zip(items, values[responded].T, strict=True):
        absent, *counts = np.bincount(column - MISSING, minlength=size + 1).tolist()
        rows.append(
            [item.name, *(str(n) if v <= item.top else "" for v, n in enumerate(counts)), str(absent)]
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [f"{counted(int(responses.independent.sum()), 'respondent')}, {counted(len(items), 'item')}", ""]
    for (name, *cells), wording in zip(rows, ["", *(item.wording for item in items)], strict=True):
        numbers = (cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=True))
        lines.append("  ".join([name.ljust(widths[0]), *numbers, wording]).rstrip())
    lines.append("")
    for labels in dict.fromkeys(item.labels for item in items if item.labels):
        names = [item.name for item in items if item.labels == labels]
        which = "" if len(names) == len(items) else f" of {', '.join(names)}"
        lines.append(f"Categories{which}: " + "; ".join(map("{} = {}".format, codes, labels)))
    for name in responses.groups:
        timed, sizes = responses.is_time(name), responses.sizes(name)
        lines.append(
            f"{'Occasions' if timed else 'Groups'} by {name}: "
            + "; ".join(f"{level} ({n:,})" for level, n in sizes.items())
        )
    lines += [f"Note: {note}" for note in responses.notes]
    return "\n".join(lines).rstrip()
