"""Time every command, as a whole process and as a Python function, on small and large synthetic inputs.

python benchmarks/speed/commands.py                 about ten minutes on two cores
python benchmarks/speed/commands.py --only predict  the rows whose title holds this word

The function's time leaves out starting Python and importing. Memory is the peak of all processes together. A job that
takes over 20 s runs only as a command, since the two then differ by nothing that matters. Needs psutil.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from batches import small_case, write_cohort
from synthetic_scans import write_case

from radiomics_pipeline.features import Parameters, feature_names
from radiomics_pipeline.files import read_settings, shipped
from radiomics_pipeline.tables import write_csv

SIZES, SCANS = (100, 5000), (30, 3000)
WITH_FEATURES = ("default", "ln-stacking", "opm-nomogram")
LABS = ["CEA", "CA19-9", "CA72-4", "AFP", "NEU#", "LYM#", "PLT", "PDW", "ALT", "AST", "Na", "K", "Albumin", "Urea"]
CALL = """
import time
from radiomics_pipeline import {name}
start = time.perf_counter()
{name}(*{positional!r}, **{options!r})
print(time.perf_counter() - start)
"""


def write_patients(path, count, *, features):
    """Seventeen clinical variables and, if asked for, 1,130 features on 40 shared factors."""
    rng = np.random.default_rng(count)
    factors, labs = rng.normal(size=(count, 40)), rng.normal(size=(count, len(LABS)))
    table = pd.DataFrame(np.exp(1 + 0.6 * labs).round(2), columns=LABS)
    stage = rng.integers(1, 5, count)
    log_odds = labs[:, :3] @ [0.8, 0.5, -0.4] + 0.6 * (stage - 2.5) + features * (factors[:, :3] @ [1, -0.7, 0.5])
    table = table.assign(
        ID=[f"SYNTHETIC-{number}" for number in range(count)],
        Age=rng.integers(35, 85, count),
        Sex=rng.choice(["Female", "Male"], count),
        cT=[f"T{value}" for value in stage],
        LN=rng.binomial(1, 1 / (1 + np.exp(-log_odds))),
    )
    if features:
        names = feature_names(Parameters.from_mapping(read_settings("ct-1130", "params")))
        values = factors[:, rng.integers(0, 40, len(names))] + 0.6 * rng.normal(size=(count, len(names)))
        table = table.join(pd.DataFrame(np.exp(0.3 * values), columns=list(names)))
    write_csv(table, path)
    return table


def watch(arguments):
    """Seconds, peak megabytes and what was printed."""
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as printed:
        with psutil.Popen([sys.executable, *arguments], stdout=printed, stderr=subprocess.DEVNULL) as run:
            while run.poll() is None:
                with suppress(psutil.Error):
                    # Until it has started its own program, a child shows its parent's memory.
                    family = [run, *(child for child in run.children() if child.cmdline() != run.cmdline())]
                    peak = max(peak, sum(process.memory_info().rss for process in family))
                with suppress(psutil.TimeoutExpired):
                    run.wait(0.02 if time.perf_counter() - start < 2 else 0.25)
        seconds = time.perf_counter() - start
        if run.returncode:
            sys.exit(f"{' '.join(arguments)} failed.")
        printed.seek(0)
        return seconds, peak / 1e6, printed.read().decode()


def measure(name, positional, options, outputs):
    """Each of the two runs writes to a folder of its own, and so starts with an empty cache."""
    first, second = ({**options, "output": str(output)} if output else options for output in outputs)
    words = [str(path) for part in positional for path in (part if isinstance(part, list) else [part])]
    flags = [f"--{key}={value}" for key, value in first.items()]
    seconds, megabytes, _ = watch(["-m", "radiomics_pipeline", name, *words, *flags])
    if name == "--help" or seconds > 20:
        return f"{seconds:.2f} | | {megabytes:.0f}"
    plain = [list(map(str, part)) if isinstance(part, list) else str(part) for part in positional]
    inside = float(watch(["-c", CALL.format(name=name, positional=plain, options=second)])[2])
    return f"{seconds:.2f} | {inside:.2f} | {megabytes:.0f}"


def jobs(folder):
    """Each job's title, command, arguments, options and output."""
    yield "`--help`", "--help", [], {}, None
    yield "`presets`", "presets", [], {}, None
    yield "`demo`", "demo", [], {}, "demo"
    for count in SCANS:
        manifest = write_cohort(*small_case(folder), folder / f"scans{count}", count)
        yield f"`extract`, {count:,} small scans", "extract", [manifest], {}, "features.csv"
    tables = {(count, wide): folder / f"{count}-{wide}.csv" for count in (1, *SIZES) for wide in (True, False)}
    for (count, wide), path in tables.items():
        write_patients(path, count, features=wide)
    for recipe in shipped("models"):
        for count in SIZES:
            title = f"`train`, `{recipe}`, {count:,} patients"
            yield title, "train", [tables[count, recipe in WITH_FEATURES]], {"outcome": "LN", "recipe": recipe}, "study"
    model = folder / "model/model.zip"
    training = [str(tables[100, True]), "--outcome=LN", "--params=ct-1130", "-o", str(model.parent)]
    watch(["-m", "radiomics_pipeline", "train", *training])
    # The timed tables hold the training patients, whom `validate` would otherwise leave out.
    (model.parent / "patient-digests.npz").unlink()
    for count in (1, *SIZES):
        yield f"`predict`, {count:,} from a table", "predict", [model, tables[count, True]], {}, "risks.csv"
    for slices, thickness in [(80, 5.0), (400, 1.0)]:
        scans = Path(tempfile.gettempdir()) / "radiomics-benchmark"
        image, mask = write_case(scans, slices=slices, thickness=thickness, millilitres=30)
        patient = pd.read_csv(tables[1, False]).assign(Image=str(image), Mask=str(mask))
        write_csv(patient, folder / "patient.csv")
        yield (
            f"`predict`, 1 from a scan of {slices} slices",
            "predict",
            [model, folder / "patient.csv"],
            {},
            "risks.csv",
        )
    for count in SIZES:
        yield f"`validate`, {count:,} patients", "validate", [model, tables[count, True]], {"outcome": "LN"}, "external"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", default=[""])
    only = parser.parse_args().only
    print("| Job | Command (s) | Function (s) | Peak memory (MB) |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for number, (title, name, positional, options, output) in enumerate(jobs(Path(scratch))):
            if any(word in title for word in only):
                outputs = [output and Path(scratch, f"{number}{run}", output) for run in "ab"]
                print(f"| {title} | {measure(name, positional, options, outputs)} |", flush=True)


if __name__ == "__main__":
    main()
