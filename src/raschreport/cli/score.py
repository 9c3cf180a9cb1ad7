"""`raschreport score`: measures of new people, or their change, from a calibration."""

from pathlib import Path

from raschreport.cli.options import arguments, parser
from raschreport.cli.terminal import show
from raschreport.errors import DataError

EXAMPLES = """examples:
  raschreport score phq9.json patients.csv --id patient -o scores.csv
  raschreport score phq9.json before.csv after.csv --id patient -o change.xlsx"""


def main(words: list[str]) -> int:
    reader = parser(
        "score CALIBRATION FILE [LATER] [options]",
        "Score new people from their original codes, or give their change between two visits.",
        EXAMPLES,
        ["sheet", "encoding"],
    )
    reader.add_argument("calibration", metavar="CALIBRATION", help="calibration.json from an export")
    reader.add_argument("file", metavar="FILE", help="responses, with a row per person")
    reader.add_argument("later", metavar="LATER", nargs="?", default=None, help="those of a later visit")
    reader.add_argument("--id", metavar="NAME", default=None, help="the identifier column; needed with LATER")
    reader.add_argument(
        "-o", "--output", metavar="PATH", help=".csv or .xlsx (default: FILE's name with -scores.csv)"
    )
    given = vars(reader.parse_intermixed_args(words))
    sources = [Path(given[name]).expanduser() for name in ("file", "later") if given[name]]
    kind = "change" if given["later"] else "scores"
    target = Path(given.get("output", f"{sources[0].stem}-{kind}.csv")).expanduser()
    if target.suffix.lower() not in (".csv", ".xlsx"):
        raise DataError(f"--output needs a file name that ends in .csv or .xlsx, not {target.name}.")
    if target.exists() and any(source.exists() and target.samefile(source) for source in sources):
        raise DataError(f"{target.name} holds the responses. Name another file in --output.")

    from raschreport.calibration import Calibration
    from raschreport.render.files import atomic, check_writable_file
    from raschreport.render.spreadsheets import csv_file, workbook

    check_writable_file(target)
    calibration = Calibration.load(given["calibration"])
    options = arguments(given, "data")
    if given["later"]:
        table = calibration.change(*sources, **options)
    else:
        table = calibration.score(*sources, **options).reset_index(allow_duplicates=True)
    with atomic(target) as draft:
        draft.write_bytes(csv_file(table) if target.suffix.lower() == ".csv" else workbook({kind: table}))
    show(str(target))
    return 0
