"""A scale that is handed on: its items, coding and estimates, with nothing of the people behind them."""

from raschreport.calibration.calibration import Calibration
from raschreport.calibration.instrument import Instrument

__all__ = ["Calibration", "Instrument"]
