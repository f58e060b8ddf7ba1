"""Run every benchmark, one after another: about forty minutes on two cores, with nothing else running.

python benchmarks/run_all.py      needs the extras `test` and `pyradiomics`, and ../shared

PICTOLOGICS_PYTHON names the Python of an environment that has pictologics, if this one lacks it.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
SCANS = HERE.parents[1] / "shared/data/scans"
# The interpreter of an environment that holds the first release. Without it, that comparison is left out.
FIRST_RELEASE = os.environ.get("FIRST_RELEASE_PYTHON")
# Each script's arguments, and whether it measures one thread.
BENCHMARKS = [
    (["extraction.py"], True),
    (["dicom.py"], True),
    (["peers/versus_pictologics.py", "--peer", os.environ.get("PICTOLOGICS_PYTHON", sys.executable)], True),
    (["peers/no_resampling.py"], True),
    (["peers/dicom_folders.py"], True),
    (["peers/workbooks.py"], True),
    (["measures/shared_scan.py"], True),
    (["batches.py"], False),
    (["perturbations.py", "cost", Path(tempfile.gettempdir()) / "radiomics-benchmark"], True),
    (["tables.py"], False),
    (["study.py"], False),
    (["peers/large_studies.py"], True),
    (["explanations.py", "--rival", "4"], True),
    (["commands.py"], False),
    *([(["peers/first_release.py", "--peer", FIRST_RELEASE, "--only", ""], False)] if FIRST_RELEASE else []),
    (["parity.py", SCANS / "lidc-nodules/manifest.csv", SCANS / "sarcoma/manifest.csv"], True),
    (["perturbations.py", "agreement", SCANS / "lidc-nodules/manifest.csv"], False),
    (["spoiled_masks.py"], True),
    (["quality_page.py"], True),
    (["default_recipe.py"], True),
    (["ensembles.py"], True),
    (["survival.py"], True),
    (["known_range.py"], True),
    (["unknown_scans.py"], True),
    (["intervals.py"], True),
    (["risk_intervals.py"], True),
    (["comparisons.py", "--cohorts", "500"], True),
    (["harmonisation.py"], False),
    (["measures/false_gains.py", "30"], True),
]


def main():
    failed = []
    for (script, *arguments), one_thread in BENCHMARKS:
        print(f"\n## {script}\n", flush=True)
        environment = os.environ | ({"OMP_NUM_THREADS": "1"} if one_thread else {})
        if subprocess.run([sys.executable, HERE / script, *arguments], env=environment).returncode:
            failed.append(script)
    return f"Failed, or missed a target: {', '.join(failed)}" if failed else 0


if __name__ == "__main__":
    sys.exit(main())
