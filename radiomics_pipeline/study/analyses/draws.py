"""Many random redraws of the training set, shared out among the workers."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.run import Run

# Each job carries the training set, and a cluster is handed all jobs at once.
_MOST_JOBS = 100

Draw = Callable[[np.random.Generator], tuple[object, ...]]
Drawn = tuple[object, ...] | str  # a row of results, or why the recipe refused this draw


def run_draws(draw: Draw, count: int, run: Run, *, seed: int, description: str) -> list[Drawn]:
    """Run `count` draws. Each one's random numbers follow from the seed and its own number, on any worker."""
    batches = np.array_split(np.arange(count), min(count, _MOST_JOBS))
    done = run.map(partial(_run, draw, seed), [batch.tolist() for batch in batches], description=description)
    return [drawn for batch in done for drawn in batch]


def _run(draw: Draw, seed: int, numbers: Sequence[int]) -> list[Drawn]:
    found: list[Drawn] = []
    for number in numbers:
        try:
            found.append(draw(np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[number]))))
        except InputError as error:
            found.append(str(error))
    return found
