"""The `demo` command."""

from collections.abc import Collection
from typing import Any

import numpy as np

from radiomics_pipeline.batch.measure.compiling import compile_engine
from radiomics_pipeline.batch.protocols import DEFAULT_PRESET, read_protocol
from radiomics_pipeline.batch.synthetic import COHORT_FILES, STATUS, TIME, is_synthetic_file, write_synthetic_cohort
from radiomics_pipeline.commands.arguments import cache_folder
from radiomics_pipeline.commands.calling import command
from radiomics_pipeline.commands.options.examples import DemoOptions
from radiomics_pipeline.commands.options.training import TrainOptions
from radiomics_pipeline.commands.outputs.earlier_study import earlier_outputs
from radiomics_pipeline.commands.outputs.study_files import EVERY_TRAINING
from radiomics_pipeline.commands.train import run_training
from radiomics_pipeline.features import Parameters
from radiomics_pipeline.learn.radscore import compile_lasso
from radiomics_pipeline.outcomes.binary import Binary
from radiomics_pipeline.outcomes.outcome import Outcome
from radiomics_pipeline.outcomes.survival.survival import Survival
from radiomics_pipeline.runtime.outputs import files_in, replacing_in
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.study.results import Results

_COHORT = "synthetic-cohort"
ABOUT = {
    "outcome": "cancer in the lymph nodes (synthetic)",
    "population": "synthetic patients with a stomach tumour, and no real patient",
    "scan": "a synthetic contrast-enhanced CT of the stomach, in slices of 2.5 or 3 mm",
    "labels": {"cT": "Clinical T stage"},
    "units": {"Age": "years"},
}
_NODES: dict[str, Any] = {"outcome": "LN", "recipe": {"about": ABOUT}}
_SURVIVAL: dict[str, Any] = {
    "outcome": STATUS,
    "time": TIME,
    "recipe": {"about": ABOUT | {"outcome": "death from any cause"}},
}


@command(DemoOptions, positional=("output",))
def demo(options: DemoOptions, run: Run) -> Results:
    """Write a synthetic cohort of CT scans, masks and blood tests to `output`/synthetic-cohort, and train on it.

    The outcome is cancer in the lymph nodes or, with `survival`, the time to death.

    >>> from pathlib import Path
    >>> demo("my-demo").synthetic
    True
    >>> Path("my-demo/report.html").is_file()
    True
    """
    folder, cohort = options.output, [f"{_COHORT}/{name}" for name in COHORT_FILES]

    def earlier(successors: Collection[str]) -> set[str]:
        return earlier_outputs(folder, successors) | {name for name in cohort if is_synthetic_file(folder / name)}

    with replacing_in(folder) as (change,):
        change.earlier = earlier(EVERY_TRAINING)
        change.check([*EVERY_TRAINING, *cohort])
        run.begin("Writing the synthetic cohort")
        # After installing, compiling is a third of the demo's work, so both cores start on it at once.
        with run.meanwhile(compile_engine, Parameters.from_mapping(read_protocol(DEFAULT_PRESET).parameters)):
            tables = write_synthetic_cohort(change.new / _COHORT, survival=options.survival)
            compile_lasso(_example_outcome(survival=options.survival))
        # The study's record leaves out the cohort, so a later `train` in this folder keeps it.
        cache = cache_folder(None, folder)
        study = _SURVIVAL if options.survival else _NODES
        results = run_training(
            TrainOptions.checked(study | {"tables": tables, "output": change.new, "cache": cache}), run
        )
        change.earlier, change.main = earlier(files_in(change.new)), "model.zip"
    return results


def _example_outcome(*, survival: bool) -> Outcome:
    nodes = Binary(np.array([1.0, 0.0, 1.0, 0.0]))
    return Survival(np.arange(1.0, 5.0), nodes.y, nodes.labels) if survival else nodes
