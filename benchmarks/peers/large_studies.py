"""Whole studies of synthetic patients, without their reports, beside another release.

python benchmarks/peers/large_studies.py --peer PYTHON          cut down; PYTHON has the other release installed
python benchmarks/peers/large_studies.py --peer PYTHON --full   5,000 patients, and 500 clinical columns

Without a peer, only this release is timed. Releases differ in their methods, so the check is only that both reach much
the same AUC in the test set.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "speed"))
from commands import write_patients

AUC_TOLERANCE = 0.05
STUDY = """
import json, sys, time
from radiomics_pipeline import train
start = time.process_time()
metrics = train(sys.argv[1], outcome="LN", recipe=sys.argv[2], jobs=1).metrics
seconds = time.process_time() - start
print(json.dumps([seconds, metrics.query("metric == 'auc' and set == 'test'").value.max()]))
"""


def write_clinical(path, count, columns):
    """Measurements on 40 shared factors, of which four bear on the outcome."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(count, 40))[:, rng.integers(0, 40, columns)] + rng.normal(size=(count, columns))
    outcome = rng.binomial(1, 1 / (1 + np.exp(-x[:, :4] @ [0.9, -0.8, 0.6, 0.4])))
    pd.DataFrame(x.round(2)).add_prefix("Test ").assign(ID=range(count), LN=outcome).to_csv(path, index=False)


def study(python, table, recipe):
    """CPU seconds, and the best AUC. Run beside the table, no release imports the other from the current folder."""
    done = subprocess.run([python, "-c", STUDY, table, recipe], cwd=table.parent, check=True, capture_output=True)
    return json.loads(done.stdout.splitlines()[-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peer", metavar="PYTHON", type=lambda path: Path(path).absolute())
    parser.add_argument("--full", action="store_true")
    arguments, agree = parser.parse_args(), True
    patients, columns = (5000, 500) if arguments.full else (300, 150)
    print("| Study | Peer (s) | Ours (s) | Ratio | Best AUC, peer and ours |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        features, clinical = Path(folder, "features.csv"), Path(folder, "clinical.csv")
        write_patients(features, patients, features=True)
        write_clinical(clinical, 300, columns)
        for recipe, table, size in [
            ("default", clinical, f"300 patients, {columns} clinical columns"),
            ("opm-nomogram", features, f"{patients:,} patients, 1,130 features"),
        ]:
            ours, auc = study(sys.executable, table, recipe)
            cells = f"| {ours:.1f} | | {auc:.3f}"
            if arguments.peer:
                theirs, their_auc = study(arguments.peer, table, recipe)
                agree &= abs(auc - their_auc) < AUC_TOLERANCE
                cells = f"{theirs:.1f} | {ours:.1f} | {theirs / ours:.1f}x | {their_auc:.3f}, {auc:.3f}"
            print(f"| `{recipe}`, {size} | {cells} |", flush=True)
    return 0 if agree else "The releases' AUCs differ."


if __name__ == "__main__":
    sys.exit(main())
