"""Time whole commands beside an earlier release, on synthetic inputs.

python benchmarks/peers/first_release.py --peer PYTHON               `train` on 277 patients, and the short commands
python benchmarks/peers/first_release.py --peer PYTHON --only demo   the first `demo` after installing

PYTHON is the interpreter of the earlier release. Times are the least of --repeats runs, and CPU time includes the
workers. The first `demo` starts with no compiled kernel and no list of fonts. In other rows, a first run may compile.
The releases fit different models, so they are compared only on the patients whom they hold out.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "speed"))
from commands import write_patients
from synthetic_scans import write_case

ROWS = {
    "`train`, 277 patients": "train ../patients.csv --outcome LN --params ct-1130 -o study",
    "`--help`": "--help",
    "`inspect`": "inspect ../patients.csv --outcome LN",
    "`predict`, 1 from a table": "predict study/model.zip ../one.csv -o {run}/risks.csv",
    "`predict`, 1 from a scan": "predict study/model.zip ../scan.csv -o {run}/risks.csv",
    "the first `demo`": "demo -o {run}",
}


def write_inputs(folder):
    patients = write_patients(folder / "patients.csv", 277, features=True)
    one = patients.head(1).assign(ID="SYNTHETIC-NEW")
    one.to_csv(folder / "one.csv", index=False)
    image, mask = write_case(folder, slices=80, thickness=5.0, millilitres=30)
    clinical = one.loc[:, :"LN"]
    clinical.assign(Image=str(image), Mask=str(mask)).to_csv(folder / "scan.csv", index=False)


def timed(python, command, folder):
    """Seconds on the clock and of CPU, or None if the release has no such command."""
    with tempfile.TemporaryDirectory(dir=folder) as run:
        words = [word.format(run=run) for word in command.split()]
        empty = {"NUMBA_CACHE_DIR": f"{run}-kernels", "MPLCONFIGDIR": f"{run}-fonts"} if words[0] == "demo" else {}
        start, before = time.perf_counter(), sum(os.times()[2:4])
        done = subprocess.run(
            [python, "-P", "-m", "radiomics_pipeline", *words],
            cwd=folder,
            env=os.environ | empty,
            capture_output=True,
            text=True,
        )
        times = time.perf_counter() - start, sum(os.times()[2:4]) - before
    if "No such command" in done.stderr:
        return None
    # Status 1 says that a patient is unlike the training set, as the synthetic scan is.
    if done.returncode > 1 or "Traceback" in done.stderr:
        sys.exit(f"{command} failed:\n{done.stderr}")
    return times


def held_out(folder):
    predictions = pd.read_csv(folder / "study/tables/predictions.csv")
    return set(predictions.loc[predictions["set"] == "test", "ID"])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peer", required=True, metavar="PYTHON")
    parser.add_argument("--only", nargs="+", default=["train", "help", "inspect", "predict"])
    parser.add_argument("--repeats", type=int, default=2)
    options = parser.parse_args()
    print("| Command | Wall (s) | Earlier | Ratio | CPU (s) | Earlier | Ratio |\n|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        write_inputs(Path(scratch))
        releases = {Path(scratch, "ours"): sys.executable, Path(scratch, "earlier"): options.peer}
        for folder in releases:
            folder.mkdir()
        # `predict` needs the model that `train` leaves.
        wanted = [*options.only, *["train"] * ("predict" in options.only)]
        for title, command in ROWS.items():
            if not any(word in title for word in wanted):
                continue
            runs = [[timed(python, command, at) for at, python in releases.items()] for _ in range(options.repeats)]
            ours, theirs = (np.min([run or [np.nan] * 2 for run in own], axis=0) for own in zip(*runs, strict=True))
            cells = [f"{a:.2f} | {b:.2f} | {a / b:.2f}".replace("nan", "") for a, b in zip(ours, theirs, strict=True)]
            print(f"| {title} | {' | '.join(cells)} |", flush=True)
            if command.startswith("train") and len({frozenset(held_out(folder)) for folder in releases}) > 1:
                sys.exit("The releases held out different patients.")


if __name__ == "__main__":
    main()
