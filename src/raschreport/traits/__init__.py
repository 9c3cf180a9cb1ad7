"""Inference about people's traits from items whose parameters are known."""

from raschreport.traits.custom import Custom
from raschreport.traits.families import Binary, Graded, Nominal, PartialCredit, RatingScale, Sequential
from raschreport.traits.mle import MaximumLikelihood
from raschreport.traits.model import Model
from raschreport.traits.posterior import Posterior

__all__ = [
    "Binary",
    "Custom",
    "Graded",
    "MaximumLikelihood",
    "Model",
    "Nominal",
    "PartialCredit",
    "Posterior",
    "RatingScale",
    "Sequential",
]
