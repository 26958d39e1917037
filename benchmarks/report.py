"""Time and size of the report: python benchmarks/report.py [report.json]

With no argument it measures a made-up run as large as the default one.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from rootn.evidence import Run
from rootn.reports import page, serial

BUDGET_SECONDS = 5
BUDGET_MB = 10


def main() -> int:
    if len(sys.argv) > 1:
        run = serial.load(sys.argv[1], Run)
    else:
        sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "reports"))
        from sample_run import full_run

        run = full_run()

    # One write, since a real run makes only one: it pays for compiling the templates too.
    with TemporaryDirectory() as folder:
        wall, cpu = time.perf_counter(), time.process_time()
        index = page.write(run, folder)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        page_mb, json_mb = (f.stat().st_size / 1e6 for f in (index, index.with_name("report.json")))

    print(f"{len(run.claims)} claims, {sum(len(claim.cases) for claim in run.claims)} cases")
    print(f"index.html   {page_mb:.1f} MB (budget {BUDGET_MB} MB)")
    print(f"report.json  {json_mb:.1f} MB")
    print(f"write        {cpu:.2f} s of CPU (budget {BUDGET_SECONDS} s), {wall:.2f} s on the clock")
    return 0 if page_mb < BUDGET_MB and cpu < BUDGET_SECONDS else 1


if __name__ == "__main__":
    sys.exit(main())
