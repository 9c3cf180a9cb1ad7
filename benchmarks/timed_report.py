"""One run of the `raschreport` command that also prints its time by stage as JSON."""

import json
import sys
import time

import raschreport
from raschreport.cli import main


def command(arguments):
    start, reports = time.perf_counter(), []
    begin = raschreport.RaschReport._begin
    imported = time.perf_counter() - start
    raschreport.RaschReport._begin = lambda self, *a, **k: reports.append(self) or begin(self, *a, **k)
    if status := main(arguments):
        sys.exit(status)
    analysis = reports[0]._analysis
    stages = {"Importing": imported, **analysis.progress.seconds}
    # The whole stage counts as sampling: the mode, the grid, warm-up and diagnostics too.
    sampling = {
        name: {
            "seconds": stages[f"Sampling the {fit.specification.family.title}"],
            "ess": fit.diagnostics["min_ess_bulk"],
        }
        for name, fit in analysis.fits.items()
    }
    convergence = analysis.tables["convergence"]
    return {"stages": stages, "sampling": sampling, "rhat": convergence["max_rhat"].max()}


if __name__ == "__main__":
    print(json.dumps(command(sys.argv[1:])))
