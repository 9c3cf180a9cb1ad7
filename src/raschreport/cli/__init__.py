"""The `raschreport` command. Nothing heavy is imported until the arguments have been understood."""

import argparse
import atexit
import gc
import sys
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import raschreport
from raschreport.cli import score
from raschreport.cli.options import OPTIONS, arguments, parser
from raschreport.cli.terminal import as_options, say, show
from raschreport.errors import DataError, RenderError
from raschreport.lazy import rare_collection

__all__ = ["as_options", "main"]

EXAMPLES = """examples:
  raschreport demo -o phq9.html -o phq9.pdf
  raschreport survey.sav --items "q*" --missing 7 9 --check
  raschreport survey.sav --items "q*" --missing 7 9 --groups gender --save fit.nc
  raschreport fit.nc -o report.docx
  raschreport score calibration.json patients.csv -o scores.csv  (see raschreport score --help)

exit status: 0 done, 1 an output could not be written, 2 a problem with the input"""
# What a saved report does not keep.
_UNSAVED = ("template", "theme", "progress")


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if words[:1] == ["score"]:
        return _reporting_errors(score.main, words[1:])
    return _reporting_errors(_report, words)


def _reporting_errors(command: Callable[[list[str]], int], words: list[str]) -> int:
    """Run a command, with each warning and error as a line, and return the exit status."""
    # Python would otherwise spend a second searching the libraries for garbage as it exits.
    atexit.register(gc.freeze)
    with warnings.catch_warnings(), rare_collection():
        warnings.showwarning = lambda message, *_, **__: say("warning", " ".join(str(message).split()))
        try:
            return command(words)
        except (DataError, RenderError, OSError) as error:
            return _failed(error)
        except KeyboardInterrupt:
            say("error", "Interrupted.")
            return 130


def _failed(error: Exception) -> int:
    say("error", error)
    return 2 if isinstance(error, DataError) else 1


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        print(f"raschreport {raschreport.__version__}")
        parser.exit()


def _report(words: list[str]) -> int:
    reader = parser(
        "FILE [options]", "From questionnaire data to a Bayesian Rasch report.", EXAMPLES, OPTIONS
    )
    reader.add_argument(
        "file",
        metavar="FILE",
        help="responses (CSV, Excel, SPSS, Stata, SAS, R or Parquet), a saved .nc report, or 'demo'",
    )
    reader.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    given = vars(reader.parse_args(words))
    source, long = Path(given["file"]), arguments(given, "long")
    coding, settings = arguments(given, "data") | long, arguments(given, "document", "analysis")
    if 0 < len(long) < 3:
        raise DataError("Data with one row per response need all of --person, --item and --response. "
                        "To choose the items, use --items.")  # fmt: skip
    if "persons" in given and "export" not in given:
        raise DataError("--persons adds a table to the exported folder, so it needs --export FOLDER.")
    if "save" in given:
        _check_save(Path(given["save"]))

    kept = settings.pop("short_form", None)

    def finish(report: Any) -> int:
        return _write(report if kept is None else report.short_form(kept), source, given)

    if source.suffix.lower() == ".nc":
        return finish(_load(source, coding | settings, given))
    data: Any = source
    if given["file"] == "demo":
        data, coding = raschreport.datasets.phq9(), {"items": "q*", "groups": "gender"} | coding
        # The PHQ-9's usual cut-off, which holds for its own nine items alone.
        settings = (
            settings
            if {"items", "subscales", "missing", "lowest"} & {*given}
            else {"cutoffs": [10]} | settings
        )
    if "subscales" in given:
        if "items" in given:
            raise DataError("--subscales names the items, so leave out --items.")
        coding["items"] = arguments(given, "revision")["subscales"]
    if "check" in given:
        return _check(data, coding)
    report = raschreport.RaschReport
    build = report.from_long if long else report.from_wide if _is_wide(coding) else report
    return finish(build(data, **coding, **settings))


def _load(source: Path, options: dict[str, Any], given: dict[str, Any]) -> Any:
    if refused := [name for name in given if name in {*options, "check"} - {*_UNSAVED, "reverse"}]:
        raise DataError(
            f"{OPTIONS[refused[0]].flag} cannot be used with a saved report, "
            "which keeps its own data and settings."
        )
    report = raschreport.RaschReport.load(source, **{k: v for k, v in options.items() if k in _UNSAVED})
    changes = arguments(given, "revision") | {name: options[name] for name in options if name == "reverse"}
    return report.revise(**changes) if changes else report


def _is_wide(coding: dict[str, Any]) -> bool:
    return isinstance(coding.get("occasions"), dict)


def _check(data: Any, coding: dict[str, Any]) -> int:
    from raschreport.responses import prepare_long, prepare_study, prepare_wide, subscales
    from raschreport.responses.overview import overview

    read: Any = prepare_long if "person" in coding else prepare_wide if _is_wide(coding) else prepare_study
    study = read(data, **coding)
    if divided := isinstance(study, dict):
        show("\n\n".join(f"Subscale {name}: {overview(own)}" for name, own in study.items()))
    else:
        show(overview(study))
    for caution in subscales.cautions(study) if divided else study.cautions:
        say("warning", caution)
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
    takes = {"render": ["omit"], "save": [], "export": ["omit", "persons"]}
    status = 0
    for step, paths in steps.items():
        try:
            getattr(report, step)(*paths, **{name: given[name] for name in takes[step] if name in given})
        except (DataError, RenderError, OSError) as error:
            status = max(status, _failed(error))
        else:
            show("\n".join(paths))
    if not status and isinstance(advised := report.next_step, dict):
        from raschreport.source import call

        # Not through `say`: this is Python, and is not to be restated as options.
        show(f"raschreport: next step, in Python: {call('report.revise', advised)}", sys.stderr)
    return status
