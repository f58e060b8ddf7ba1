"""Run every benchmark, one after another: over an hour on two cores, with nothing else running.

python benchmarks/run_all.py      needs the extras `test`, `deep` and `pyradiomics`, and ../shared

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
    (["speed/extraction.py"], True),
    (["speed/dicom.py"], True),
    (["peers/versus_pictologics.py", "--peer", os.environ.get("PICTOLOGICS_PYTHON", sys.executable)], True),
    (["peers/no_resampling.py"], True),
    (["peers/dicom_folders.py"], True),
    (["peers/workbooks.py"], True),
    (["measures/shared_scan.py"], True),
    (["speed/batches.py"], False),
    (["speed/perturbations.py", "cost", Path(tempfile.gettempdir()) / "radiomics-benchmark"], True),
    (["speed/tables.py"], False),
    (["speed/study.py"], False),
    (["peers/large_studies.py", "--full", *(["--peer", FIRST_RELEASE] if FIRST_RELEASE else [])], True),
    (["speed/explanations.py", "--rival", "4"], True),
    (["speed/commands.py"], False),
    *([(["peers/first_release.py", "--peer", FIRST_RELEASE, "--only", ""], False)] if FIRST_RELEASE else []),
    (["accuracy/parity.py", SCANS / "lidc-nodules/manifest.csv", SCANS / "sarcoma/manifest.csv"], True),
    (["speed/perturbations.py", "agreement", SCANS / "lidc-nodules/manifest.csv"], False),
    (["accuracy/spoiled_masks.py"], True),
    (["accuracy/quality_page.py"], True),
    (["accuracy/default_recipe.py"], True),
    (["accuracy/ensembles.py"], True),
    (["accuracy/survival.py"], True),
    (["accuracy/known_range.py"], True),
    (["accuracy/unknown_scans.py"], True),
    (["accuracy/intervals.py"], True),
    (["accuracy/risk_intervals.py"], True),
    (["accuracy/comparisons.py", "--cohorts", "500"], True),
    (["accuracy/harmonisation.py"], False),
    (["measures/false_gains.py", "30"], True),
    (["measures/largest_slice.py", SCANS / "lidc-nodules/manifest.csv", SCANS / "sarcoma/manifest.csv"], True),
    (["measures/habitats.py"], True),
    (["measures/lbp.py", SCANS / "lidc-nodules/manifest.csv", "--cases", "60"], True),
    (["measures/maps.py", *(SCANS / f"pyradiomics/data/brain1_{name}.nrrd" for name in ("image", "label"))], True),
    (["measures/added_value.py"], True),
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
