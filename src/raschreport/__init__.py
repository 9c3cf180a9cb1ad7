"""From questionnaire data to a journal-ready Bayesian Rasch report in one call."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from raschreport.errors import DataError, RenderError
from raschreport.lazy import rare_collection

if TYPE_CHECKING:
    from raschreport import datasets, traits
    from raschreport.calibration import Calibration
    from raschreport.report import RaschReport

__all__ = ["Calibration", "DataError", "RaschReport", "RenderError", "datasets", "traits"]


def __getattr__(name: str) -> Any:
    """Load the scientific stack on first use, so that importing and `--help` are instant."""
    if name == "RaschReport":
        with rare_collection():
            return import_module("raschreport.report").RaschReport
    if name == "Calibration":
        return import_module("raschreport.calibration").Calibration
    if name in ("datasets", "traits"):
        return import_module(f"raschreport.{name}")
    if name == "__version__":
        return import_module("importlib.metadata").version("raschreport")
    raise AttributeError(f"module 'raschreport' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
