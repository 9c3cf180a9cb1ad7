"""Whether every cell of a text file lies under its own column name."""

import re
from collections.abc import Iterable

import pandas as pd

from raschreport.errors import DataError

_QUOTES = "Remove the mark, or save the file from a spreadsheet, which writes such marks safely."
UNCLOSED = f'A cell begins with a quotation mark (") that is never closed. {_QUOTES}'


def reject_fixed_width(sample: str, name: str) -> None:
    """Answers typed with nothing between them, as Winsteps and ConQuest read them."""
    lines = [line.rstrip() for line in sample.splitlines() if line.strip()]
    if len(lines) < 3 or re.search(r"[,;\t|]", "".join(lines[1:])):
        return
    packed = [line for line in lines if re.search(r"(?<![\d.])\d{4}", line) and _digits_per_word(line) >= 2.5]
    letters = [sum(map(str.isalpha, line)) for line in lines]
    headed = letters[0] > max(letters[1:])
    if len(packed) < 0.7 * len(lines) or (headed and len(lines[0].split()) > 2):
        return
    length = max(map(len, packed))
    gaps = [i for i in range(length) if all(line[i : i + 1] in ("", " ") for line in packed)]
    lead = gaps[-1] + 1 if gaps else 0
    widths = f"[{lead}] + " * bool(lead) + f"[1] * {length - lead}"
    skip = ", skiprows=1" * headed
    raise DataError(
        f"{name} seems to be of fixed width, with no delimiter between the answers. Read it with "
        f"pandas.read_fwf(path, widths={widths}, header=None{skip}), changing the widths to those of your "
        "codebook, and give the result as the data, with the columns of answers in items=."
    )


def _digits_per_word(line: str) -> float:
    numbers = re.findall(r"\d+", line)
    return sum(map(len, numbers)) / len(numbers)


def has_row_names(header: list[str], rows: list[list[str]], like_r: bool) -> bool:
    """R's write.table starts every row but the first with a name of its own."""
    rows = [row for row in rows if row]
    longer = all(len(row) == len(header) + 1 for row in rows) and any(row[-1].strip() for row in rows)
    # An item's name cannot be that of a column in which every row differs.
    starts_with_item = len(header) > 1 and len({name.rstrip("0123456789") for name in header[:2]}) == 1
    return (like_r or starts_with_item) and longer and len({row[0] for row in rows}) == len(rows)


def reject_longer_rows(header: list[str], rows: Iterable[list[str]], first_number: int) -> None:
    """There is no telling which of such a row's values belongs to which column."""
    for number, row in enumerate(rows, first_number):
        if any(cell.strip() for cell in row[len(header) :]):
            raise DataError(
                f"Row {number} has {len(row)} cells but there are {len(header)} column names. Name every "
                "column, row numbers included, put quotes around any value that contains the delimiter, and "
                "remove any stray quotation mark."
            )


def shorter_rows(width: int, rows: Iterable[list[str]], first_number: int, delimiter: str) -> list[str]:
    """A note on rows that end early, which spreadsheets write. Where cells may have moved left, it stops."""
    count = 0
    for number, row in enumerate(rows, first_number):
        if len(row) >= width or not any(cell.strip() for cell in row):
            continue
        count += 1
        if delimiter == " ":
            raise DataError(
                f"Row {number} has {len(row)} cells but there are {width} column names, and spaces do not "
                "show which cells are empty. Write NA in the empty cells, or save the file as CSV."
            )
        if len(row) > 1 and any(len(row) + len(re.findall(f"[{delimiter}](?! )", c)) == width for c in row):
            raise DataError(f'In row {number}, a quotation mark (") joins several cells into one. {_QUOTES}')
    which = "One row" if count == 1 else f"{count:,} rows"
    return [f"{which} ended before the last column; the remaining cells were read as empty."] if count else []


def reject_swallowed_rows(frame: pd.DataFrame, delimiter: str, first_number: int) -> None:
    """A cell of several lines is either a long comment, or all the rows between two stray quotation marks."""
    distinct = {column: frame[column].cat.categories for column in frame}
    broken = {column: cells[cells.str.contains("[\r\n]")] for column, cells in distinct.items() if len(cells)}
    if not any(map(len, broken.values())):
        return
    answers = {"", *(cell.strip() for cells in distinct.values() if len(cells) < 50 for cell in cells)}
    width = sum(len(cells) > 0 for cells in distinct.values())
    for column, cells in broken.items():
        for cell in cells:
            lines = [line.split(delimiter) for line in cell.splitlines() if line.strip()]
            pieces = [piece.strip(' "') for line in lines for piece in line]
            known = [piece for piece in pieces if piece in answers]
            whole_rows = len(pieces) >= max(len(lines) - 1, 1) * width and sum(map(bool, known)) > 1
            # Rows may end before their last, empty cells.
            short_rows = len(known) > max(len(pieces) / 2, len(lines) + 2)
            if whole_rows or short_rows:
                number = first_number + int((frame[column] == cell).to_numpy().argmax())
                raise DataError(
                    f'In row {number}, cell {column + 1} begins with a quotation mark (") that makes one '
                    f"cell of {max(len(lines), 2):,} rows. {_QUOTES}"
                )
