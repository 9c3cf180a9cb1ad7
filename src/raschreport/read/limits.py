"""How much input is accepted. Every limit holds at once, and `workload.py` adds those on the work."""

from raschreport.errors import DataError

PEOPLE = 2_000_000
ITEMS = 2_000
CATEGORIES = 31
RESPONSES = 50_000_000  # people x items, answered or not
FILE_CELLS = 100_000_000  # rows x columns, analysed or not
FILE_COLUMNS = 20_000
FILE_BYTES = 1_000_000_000
# Workbooks and R files are unpacked whole before their shape is known.
UNPACKED_BYTES = 500_000_000


def check(count: int, limit: int, what: str, remedy: str) -> None:
    if count > limit:
        raise DataError(f"The input has {count:,} {what}; the limit is {limit:,}. {remedy}")


def check_design(people: int, items: int) -> None:
    check(people, PEOPLE, "people", "Analyse a random sample of them.")
    check(items, ITEMS, "items", "Choose the items of one scale with items=.")
    check(people * items, RESPONSES, "cells (people x items)", "Analyse a random sample of the people.")


def check_file(rows: int, columns: int, max_rows: int) -> None:
    check(rows, max_rows, "rows", "Analyse a random sample of the people.")
    check(columns, FILE_COLUMNS, "columns", "Save only the columns that are needed.")
    check(rows * columns, FILE_CELLS, "cells (rows x columns)", "Save only the columns that are needed.")
