"""The requirements of measurement. To add one, write a module with a `CHECK` and enter it in `CHECKS`."""

from raschreport.sections.checks import (
    categories,
    dependence,
    dimensionality,
    invariance,
    item_fit,
    reliability,
    targeting,
)
from raschreport.sections.topic import Topic

# In the order of the table of requirements, and of their sections.
CHECKS = (
    item_fit.CHECK,
    dependence.CHECK,
    dimensionality.CHECK,
    invariance.CHECK,
    categories.CHECK,
    targeting.CHECK,
    reliability.CHECK,
)

TOPIC = Topic(sections=lambda r: [section for check in CHECKS for section in check.sections(r)])
