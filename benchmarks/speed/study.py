"""Time a whole `ln-stacking` run beside the same study as it is usually scripted, and the LASSO beside liblinear.

python benchmarks/speed/study.py              about four minutes; needs ../shared/tools and the shap library
python benchmarks/speed/study.py --only lasso
"""

import argparse
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from radiomics_pipeline.stats.regression.lasso import cross_validate_lasso, lambda_grid

ORDINARY = Path(__file__).resolve().parents[3] / "shared/tools/ordinary_study.py"


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def run(*arguments):
    return seconds(lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True))


def study():
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder) / "cohort.csv"
        run(ORDINARY, "make", table)
        ours = run("-m", "radiomics_pipeline", "train", table, "--outcome=LN", "--recipe=ln-stacking", "-o", folder)
        theirs = run(ORDINARY, "run", table)
    print(f"| `ln-stacking`, all outputs, 277 x 1,142 | {theirs:.1f} | {ours:.1f} | {theirs / ours:.1f}x |")


def cohort(patients):
    """Synthetic features in correlated clusters, as radiomic ones are."""
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(patients, 40))
    x = factors[:, rng.integers(0, 40, 1130)] + 0.7 * rng.normal(size=(patients, 1130))
    y = rng.binomial(1, 1 / (1 + np.exp(-factors[:, :4] @ [1, -0.7, 0.5, 0.4]))).astype(float)
    return (x - x.mean(axis=0)) / x.std(axis=0), y, np.arange(patients) % 10


def liblinear_path(x, y, folds):
    for rows in (folds != fold for fold in range(-1, 10)):
        for penalty in lambda_grid(x, y):
            LogisticRegression(alpha=penalty * rows.sum(), l1_ratio=1, solver="liblinear").fit(x[rows], y[rows])


@threadpool_limits.wrap(limits=1)
def lasso():
    small, large = cohort(200), cohort(2000)
    cross_validate_lasso(*small)
    with warnings.catch_warnings(action="ignore"):
        theirs = seconds(lambda: liblinear_path(*small))
    ours = seconds(lambda: cross_validate_lasso(*small))
    print(f"| 10-fold LASSO, 100 lambdas, 200 x 1,130 | {theirs:.1f} | {ours:.2f} | {theirs / ours:.0f}x |")
    for title, early in [("stopping past the minimum, as `train` does", True), ("the whole path", False)]:
        ours = seconds(lambda early=early: cross_validate_lasso(*large, stop_early=early))
        print(f"| 2,000 x 1,130, {title} | | {ours:.1f} | |")


def main():
    parts = {"study": study, "lasso": lasso}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", choices=parts)
    only = parser.parse_args().only
    print("| Job | Peer (s) | Ours (s) | Ratio |\n|---|--:|--:|--:|")
    for name, part in parts.items():
        if only in (None, name):
            part()


if __name__ == "__main__":
    main()
