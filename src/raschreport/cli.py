"""The `raschreport` command. Nothing heavy is imported until the arguments have been understood."""

import argparse
import json
import re
import shlex
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import raschreport
from raschreport.errors import DataError, RenderError

CODING = ("items", "id", "groups", "missing", "lowest", "reverse", "categories", "labels")
LONG = ("person", "item", "response")
SETTINGS = (
    "title",
    "authors",
    "style",
    "template",
    "draws",
    "chains",
    "seed",
    "priors",
    "residuals",
    "rating_scale",
    "progress",
)

EXAMPLES = """examples:
  raschreport demo -o phq9.html -o phq9.pdf
  raschreport survey.sav --items "q*" --missing 7 9 --check
  raschreport survey.sav --items "q*" --missing 7 9 --groups gender --save fit.nc
  raschreport fit.nc -o report.docx

exit status: 0 done, 1 an output could not be written, 2 a problem with the input"""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="raschreport",
        usage="%(prog)s FILE [options]",
        description="From questionnaire data to a Bayesian Rasch report.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    parser.add_argument(
        "file",
        metavar="FILE",
        help="responses (CSV, Excel, SPSS, Stata, SAS, R or Parquet), a saved .nc report, or 'demo'",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    many: dict[str, Any] = {"nargs": "+", "action": "extend"}

    add = parser.add_argument_group("output").add_argument
    add("-o", "--output", action="append", metavar="PATH", help=".html, .pdf or .docx; may be repeated "
        "(default: HTML named after FILE, in the current folder)")  # fmt: skip
    add("--export", metavar="FOLDER", help="also write the figures, tables and Quarto project")
    add("--save", metavar="FILE.nc", help="also save the fit, to use later as FILE")
    add("--check", action="store_true", help="only read the data and print what was understood")

    add = parser.add_argument_group("data").add_argument
    add("--items", **many, metavar="NAME", help='item columns, or a pattern such as "q*"')
    add("--id", metavar="NAME", help="the identifier column, checked for repeats")
    add("--groups", **many, metavar="NAME", help="columns to test for differential item functioning")
    add("--missing", **many, metavar="CODE", help="codes or labels that mean no answer, such as 9 -99")
    add("--lowest", type=int, metavar="CODE", help="the lowest code of the scale")
    add("--reverse", **many, metavar="NAME", help="items to reverse")
    add("--categories", **many, metavar="LABEL", help="response labels or codes, lowest first")
    add("--labels", **many, metavar="NAME=TEXT", help="item wording")

    add = parser.add_argument_group("data with one row per response").add_argument
    for name in LONG:
        add(f"--{name}", metavar="NAME", help=f"the column that holds the {name}")

    add = parser.add_argument_group("document").add_argument
    add("--title", metavar="TEXT")
    add("--authors", **many, metavar="NAME")
    add("--style", choices=["journal", "apa"], help="default: journal")
    add("--template", metavar="PATH", help="your own Quarto template")

    add = parser.add_argument_group("analysis").add_argument
    add("--draws", type=int, metavar="N", help="posterior draws per chain")
    add("--chains", type=int, metavar="N")
    add("--seed", type=int, metavar="N", help="fixed by default, so that a report is reproducible")
    add("--priors", **many, metavar="NAME=VALUE", help="threshold_sd, trait_sd, lkj_eta")
    add("--residuals", choices=["conditional", "theta"], help="default: conditional")
    add("--rating-scale", action="store_true", help="add the rating scale model to the comparison")
    add("--progress", action=argparse.BooleanOptionalAction, help="progress bars (default: on)")
    return parser


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        print(f"raschreport {raschreport.__version__}")
        parser.exit()


def main(argv: Sequence[str] | None = None) -> int:
    given = vars(_parser().parse_args(argv))
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: _say("warning", " ".join(str(message).split()))
        try:
            return _run(given)
        except DataError as error:
            _say("error", error)
            return 2
        except (RenderError, OSError) as error:
            _say("error", error)
            return 1
        except KeyboardInterrupt:
            _say("error", "Interrupted.")
            return 130


def _run(given: dict[str, Any]) -> int:
    source = Path(given["file"])
    options = {name: _value(name, given[name]) for name in (*CODING, *LONG, *SETTINGS) if name in given}
    if (long := options.keys() & set(LONG)) and len(long) < len(LONG):
        raise DataError("Data with one row per response need all of --person, --item and --response. "
                        "To choose the items, use --items.")  # fmt: skip
    if "save" in given:
        _check_save(Path(given["save"]))

    data: Any = source
    if source.suffix.lower() == ".nc":
        allowed = {name: options.pop(name) for name in ("template", "progress") if name in options}
        if options or "check" in given:
            raise DataError(
                f"--{next(iter(options), 'check').replace('_', '-')} cannot be used with a saved report, "
                "which keeps its own data and settings."
            )
        return _write(raschreport.RaschReport.load(source, **allowed), source, given)
    if given["file"] == "demo":
        data, options = raschreport.datasets.phq9(), {"items": "q*", "groups": "gender"} | options
    if "check" in given:
        return _check(data, {name: options[name] for name in (*CODING, *LONG) if name in options})
    build = raschreport.RaschReport.from_long if long else raschreport.RaschReport
    return _write(build(data, **options), source, given)


def _check(data: Any, options: dict[str, Any]) -> int:
    from raschreport.responses import prepare, prepare_long
    from raschreport.responses.overview import overview

    responses = prepare_long(data, **options) if "person" in options else prepare(data, **options)
    _print(overview(responses))
    for caution in responses.cautions:
        _say("warning", caution)
    return 0


def _check_save(path: Path) -> None:
    if path.suffix.lower() != ".nc":
        raise DataError(f"--save needs a file name that ends in .nc, not {path.name}.")
    if path.is_dir():
        raise IsADirectoryError(f"Cannot save to {path}, which is a folder.")
    path.parent.mkdir(parents=True, exist_ok=True)


def _write(report: Any, source: Path, given: dict[str, Any]) -> int:
    """One failing output does not cost the others, least of all the fit."""
    steps = {"render": given.get("output", [f"{source.stem}.html"])}
    steps |= {name: [given[name]] for name in ("save", "export") if name in given}
    status = 0
    for step, paths in steps.items():
        try:
            getattr(report, step)(*paths)
        except (RenderError, OSError) as error:
            _say("error", error)
            status = 1
        else:
            _print("\n".join(paths))
    return status


def _value(name: str, words: Any) -> Any:
    """An option as its Python argument. A JSON object stands for a mapping."""
    mappings = ("missing", "categories", "labels", "priors")
    if name in mappings and len(words) == 1 and words[0].lstrip().startswith("{"):
        try:
            return json.loads(words[0])
        except json.JSONDecodeError as error:
            raise DataError(f"--{name} starts like a JSON object but is not one: {error}.") from error
    if name == "categories" and len(words) == 1:
        return [label.strip() for label in words[0].split(",")]
    if name == "missing":
        lists = (word.split(",") if re.fullmatch(r"[-\d, ]*\d", word) else [word] for word in words)
        return [int(code) if re.fullmatch(r" *-?\d+ *", code) else code for codes in lists for code in codes]
    if name in ("labels", "priors"):
        if wrong := [word for word in words if "=" not in word]:
            raise DataError(f'--{name} takes NAME=VALUE, not "{wrong[0]}".')
        pairs = dict(word.split("=", 1) for word in words)
        try:
            return {key: float(text) for key, text in pairs.items()} if name == "priors" else pairs
        except ValueError as error:
            raise DataError(f"--priors takes numbers: {error}.") from error
    return words


def as_options(message: str) -> str:
    """Restate advice such as `missing=[7, 9]` as `--missing 7 9`."""
    message = message.replace("RaschReport.from_long", "--person, --item and --response")
    keyword = re.compile(rf"(?<![\w\"'/\\-])({'|'.join((*CODING, *LONG, *SETTINGS))})=")
    done = ""
    while found := keyword.search(message):
        done += f"{message[: found.start()]}--{found[1]}"
        message = message[found.end() :]
        if re.match(r"[\[{\"\d-]", message):
            try:
                value, end = json.JSONDecoder().raw_decode(message)
            except json.JSONDecodeError:
                done += " "
                continue
            words = (
                [message[:end]] if isinstance(value, dict) else value if isinstance(value, list) else [value]
            )
            done += "".join(f" {_quoted(str(word))}" for word in words)
            message = message[end:]
    return done + message


def _quoted(word: str) -> str:
    """Double quotes where they suffice, since they work in every shell."""
    return shlex.quote(word) if shlex.quote(word) == word or re.search(r'["$`\\!]', word) else f'"{word}"'


def _say(kind: str, message: object) -> None:
    _print(f"raschreport: {kind}: {as_options(str(message))}", sys.stderr)


def _print(text: str, stream: Any = None) -> None:
    """Labels may hold characters that the terminal lacks, or would obey."""
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    text = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream)
