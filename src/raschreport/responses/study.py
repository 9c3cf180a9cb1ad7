"""Read a whole study: one scale or several subscales, on one occasion or several."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from raschreport.errors import DataError
from raschreport.read import Data, Table, load
from raschreport.responses import subscales
from raschreport.responses.cells import as_list
from raschreport.responses.model import Responses
from raschreport.responses.names import Names, selector
from raschreport.responses.occasions import Visits
from raschreport.responses.subscales import Subscales
from raschreport.responses.wide import prepare

type Study = Responses | Subscales


def named_items(items: Any) -> Any:
    """The names and patterns in `items=`, whatever their subscale."""
    if not isinstance(items, Mapping):
        return items
    return [name for wanted in items.values() for name in as_list(wanted)]


def prepare_study(
    data: Data | Table,
    *,
    items: Any = None,
    time: Any = None,
    occasions: Any = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    **coding: Any,
) -> Study:
    """As `prepare`. `items` may map subscales to their items, and `time` names the column of occasions."""
    if time is None and occasions is not None:
        raise DataError(
            "occasions= gives the order of the values of time=, so it needs time=. "
            "For a row per person, with columns for each occasion, use RaschReport.from_wide."
        )
    if time is not None and coding.get("id") is None:
        raise DataError("time= needs id=, the column that says which rows belong to one person.")
    if time is not None and as_list(coding.get("covariates")):
        raise DataError(
            "covariates= cannot be used with occasions, since the regression takes each row for a person. "
            "Analyse one occasion with covariates=, or compare the change of groups with groups=."
        )
    if isinstance(data, Table):
        table = data
    else:
        about = (coding.get(name) for name in ("id", "groups", "covariates"))
        select = selector(named_items(items), time, *about, optional="*" if items is None else None)
        table = load(data, sheet=sheet, encoding=encoding, select=select)
    visits = None
    if time is not None:
        with table.explaining():
            visits = Visits.read(table, coding["id"], time, occasions)
            table, coding = _without(visits, table, items, coding)

    def scale(**own: Any) -> Responses:
        found = prepare(table, **coding | own)
        return visits.attached(found) if visits else found

    if not isinstance(items, Mapping):
        return scale(items=items)
    return subscales.read(table, items, coding, scale)


def _without(
    visits: Visits, table: Table, items: Any, coding: dict[str, Any]
) -> tuple[Table, dict[str, Any]]:
    """The table and the arguments, less the columns that say whose row it is and when."""
    columns, own = Names(table.frame.columns), [visits.ids.name, visits.column]
    if both := [name for name in as_list(named_items(items)) if name in Names(own)]:
        raise DataError(f'"{both[0]}" is in items= and also in id= or time=. It cannot be both.')
    groups = [column for column in columns.find(coding.get("groups"), "groups") if column not in own]
    kept = table.frame.loc[:, [column not in own for column in columns.labels]]
    return replace(table, frame=kept), coding | {"id": None, "groups": groups}
