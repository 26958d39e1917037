"""The bundled claims: each profile, one worker against two, and a cold first run."""

import tempfile

from waits import measured

RUNS = {
    "quick, 2 workers, cold": "-n2 --rootn-profile=quick",
    "quick, 2 workers": "-n2 --rootn-profile=quick",
    "default, 2 workers": "-n2",
    "default, serial": "",
}

if __name__ == "__main__":
    print("| Run | Wall time, s | Largest process, MB |")
    with tempfile.TemporaryDirectory() as cache:
        for name, options in RUNS.items():
            with tempfile.TemporaryDirectory() as folder:
                command = f"$ pytest --pyargs rootn.claims {options}"
                usage = measured(command, folder, NUMBA_CACHE_DIR=cache)
            assert not usage.code, usage.output
            print(f"| {name} | {usage.wall:.2f} | {usage.megabytes:.0f} |", flush=True)
