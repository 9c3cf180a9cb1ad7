"""One run of the `raschreport` command, or of `revise`, that also prints its time by stage as JSON."""

import json
import sys
import time

import raschreport
from raschreport.cli import main


def command(arguments):
    start, reports = time.perf_counter(), []
    begin = raschreport.RaschReport._begin
    imported = time.perf_counter() - start
    raschreport.RaschReport._begin = lambda self, *rest: reports.append(self) or begin(self, *rest)
    if status := main(arguments):
        sys.exit(status)
    analysis = reports[0]._analysis
    stages = {"Importing": imported, **analysis.progress.seconds}
    # The whole stage counts as sampling: the mode, the grid, warm-up and diagnostics too.
    seconds = [value for stage, value in stages.items() if stage.startswith("Sampling")]
    sampling = {
        name: {"seconds": took, "ess": fit.diagnostics["min_ess_bulk"]}
        for (name, fit), took in zip(analysis.fits.items(), seconds, strict=True)
    }
    convergence = analysis.tables["convergence"]
    return {"stages": stages, "sampling": sampling, "rhat": convergence["max_rhat"].max()}


def revise(path):
    """As in a notebook: the first report is on show, and the clock runs until its revision is."""
    report = raschreport.RaschReport(path, items="q*", groups="gender", progress=False)
    report._repr_html_()
    start = time.perf_counter()
    revised = report.revise(drop=["q3"])
    revised._repr_html_()
    revised._repr_markdown_()
    return {"seconds": time.perf_counter() - start, "stages": revised._analysis.progress.seconds}


if __name__ == "__main__":
    print(json.dumps(revise(sys.argv[2]) if sys.argv[1] == "--revise" else command(sys.argv[1:])))
