"""Arguments as Python source, for advice and for the script that repeats an analysis."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np


class Beside(str):
    """The name of a file that is exported beside the script."""


def literal(value: Any) -> str:
    if isinstance(value, Beside):
        return f"Path(__file__).with_name({json.dumps(value)})"
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not np.isfinite(value):
        return f'float("{value}")'
    if value is None or isinstance(value, int | float):
        return repr(value)
    if isinstance(value, Mapping) or hasattr(value, "to_dict"):
        return "{" + ", ".join(f"{literal(key)}: {literal(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, Iterable) and not isinstance(value, str):
        parts = ", ".join(map(literal, value))
        return f"({parts},)" if isinstance(value, tuple) and parts else f"[{parts}]"
    return json.dumps(str(value), ensure_ascii=False)


def call(function: str, arguments: Mapping[str, Any]) -> str:
    return f"{function}({', '.join(f'{name}={literal(value)}' for name, value in arguments.items())})"
