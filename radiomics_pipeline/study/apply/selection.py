"""Who counts in a validation: not the study's own patients, and as a rule not those unlike any that the model knows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from radiomics_pipeline.outcomes.outcome import Outcome, Rows
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.phrases import counted
from radiomics_pipeline.study.apply.own_patients import OwnPatients
from radiomics_pipeline.study.results import EXTERNAL, FEWEST_FOR_A_VERDICT, HELD_OUT, Validated

# What is left beside a study's own patients may be just those of them that went unnoticed.
_FEWEST_OTHERS = 20
_TRAINED = "has the values of a patient who trained the model"
_HELD_OUT = "has the values of a patient on whom the study tested the model"


@dataclass(frozen=True)
class Selection:
    """The rows behind a validation's figures."""

    name: str  # of the set
    rows: Rows  # behind the main figures
    everyone: Rows  # with those outside the known range
    within: Rows  # without them
    exclusions: dict[str, dict[int, str]]  # by step of the flow, each row's reason
    facts: Validated


def select_patients(
    rows: Rows, outcome: Outcome, own: OwnPatients | None, outside: dict[int, str], *, extrapolate: bool
) -> Selection:
    """Choose among the `rows` that can be scored. `outside` says, by row, why a patient is far from the known range."""
    trained, held_out = (rows[own.trained[rows]], rows[own.held_out[rows]]) if own else (rows[:0], rows[:0])
    untrained = np.setdiff1d(rows, trained)
    new = np.setdiff1d(untrained, held_out)
    name, everyone = (HELD_OUT, untrained) if len(held_out) and not _enough(outcome, new) else (EXTERNAL, new)
    if len(trained) and not _enough(outcome, everyone):
        raise InputError(
            f"Of these {counted(len(rows), 'patient')}, {len(trained):,} have the values of patients who trained the "
            f"model, so they cannot test it. That leaves {len(everyone)}, and validation needs {_FEWEST_OTHERS}, with "
            "both outcomes. Give patients who were not in the study; its own report has its cross-validated figures."
        )
    within = np.setdiff1d(everyone, list(outside))
    rarer = outcome.take(within).informative_count()
    # At a hospital whose scans all differ, the only useful figures are those with everyone.
    too_few = len(within) < len(everyone) and rarer < (FEWEST_FOR_A_VERDICT if 2 * len(within) < len(everyone) else 1)
    main = everyone if extrapolate or too_few else within
    exclusions = {
        "Trained the model": dict.fromkeys(trained.tolist(), _TRAINED),
        "Held out in the study": dict.fromkeys(np.setdiff1d(held_out, everyone).tolist(), _HELD_OUT),
        "Far outside the known range": {row: outside[row] for row in np.setdiff1d(everyone, main).tolist()},
    }
    facts = Validated(
        checked=own is not None,
        trained=len(trained),
        held_out=len(held_out),
        by_count=bool(own and own.by_count),
        coarse=bool(own and own.coarse),
        outside=len(everyone) - len(within),
        within=len(within),
        with_outside=len(main) > len(within),
        too_few_within=too_few,
    )
    return Selection(name, main, everyone, within, exclusions, facts)


def with_exclusions(
    tables: dict[str, pd.DataFrame], exclusions: dict[str, dict[int, str]], ids: list[str]
) -> dict[str, pd.DataFrame]:
    """Return the tables `flow` and `left-out` with these further steps."""
    *flow, (last, analysed) = tables["flow"].itertuples(index=False, name=None)
    flow += [(step, len(reasons)) for step, reasons in exclusions.items() if reasons]
    further = [(ids[row], reason) for reasons in exclusions.values() for row, reason in reasons.items()]
    left_out = [*tables["left-out"].itertuples(index=False, name=None), *further]
    return {
        "flow": pd.DataFrame([*flow, (last, analysed - len(further))], columns=tables["flow"].columns),
        "left-out": pd.DataFrame(left_out, columns=tables["left-out"].columns),
    }


def _enough(outcome: Outcome, rows: Rows) -> bool:
    return len(rows) >= _FEWEST_OTHERS and outcome.take(rows).informative_count() > 0
