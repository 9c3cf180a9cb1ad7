"""From raw cells to checked, coded responses."""

from raschreport.responses.long import prepare_long
from raschreport.responses.model import MISSING, Item, Responses, Split
from raschreport.responses.new_people import encode
from raschreport.responses.revision import revise
from raschreport.responses.stacking import prepare_wide
from raschreport.responses.storage import from_dataset, to_dataset
from raschreport.responses.study import Study, prepare_study
from raschreport.responses.wide import prepare

__all__ = [
    "MISSING",
    "Item",
    "Responses",
    "Split",
    "Study",
    "encode",
    "from_dataset",
    "prepare",
    "prepare_long",
    "prepare_study",
    "prepare_wide",
    "revise",
    "to_dataset",
]
