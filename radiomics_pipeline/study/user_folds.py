"""The user's own folds of cross-validation: a column, a scikit-learn splitter, or pairs of row numbers."""

import warnings
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np

from radiomics_pipeline.learn.folds import rarer_outcome_count
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.outcomes.outcome import Rows
from radiomics_pipeline.runtime.errors import InputError, at_fault
from radiomics_pipeline.study.cohort import Cohort, filled_cells

# A single patient of one outcome gives no spread to learn from.
_FEWEST_TO_LEARN = 2
_POOLING = "Risks are pooled, so each repeat must hold every training patient out once, as KFold and its kin do."


@dataclass(frozen=True)
class Folds:
    """Folds that are settled before the fitting, in place of those that the recipe would draw."""

    repeats: list[Rows]  # for each repeat, each training patient's fold, counted from 0
    source: str  # where they come from, to follow "the folds were"
    names: Sequence[int | str] = ()  # of each fold, if a column names them


@at_fault("folds")
def user_folds(cohort: Cohort, train: Rows, seed: int) -> Folds | None:
    """Return the folds that the user asks for, if any, for the rows `train` in their order."""
    asked = cohort.options.folds
    if asked is None:
        return None
    joined = cohort.gathered.joined
    row_of = {case: row for row, case in enumerate(joined.ids)}
    in_tables = np.array([row_of[cohort.ids[row]] for row in train])
    if isinstance(asked, str):
        column = joined.require(asked, "Give --folds the name of a column.")
        names, fold_of = np.unique(_typed(filled_cells(joined, column, in_tables)), return_inverse=True)
        folds = Folds([fold_of], f'given by the column "{column}"', names.tolist())
    else:
        pairs, source = _pairs(cohort, np.sort(train), np.sort(in_tables), seed)
        places = _places(pairs, in_tables, len(joined.ids))
        folds = Folds(_repeats(pairs, places, [cohort.ids[row] for row in train]), source)
    training = cohort.sample.take(train)
    for fold_of in folds.repeats:
        _refuse_parted_patients(fold_of, training.groups, [cohort.ids[row] for row in train])
        check_folds(training, fold_of, folds.names)
    return folds


def check_folds(training: Sample, fold_of: Rows, names: Sequence[int | str] = ()) -> None:
    """Refuse folds that leave a model too little to learn from."""
    if len(np.unique(fold_of)) < 2:
        raise InputError("All training patients are in one fold. Give at least two folds.")
    strata = training.outcome.fold_strata()
    for fold in np.unique(fold_of):
        rest = fold_of != fold
        if rarer_outcome_count(strata[rest], training.groups[rest]) < _FEWEST_TO_LEARN:
            raise InputError(
                f"Without fold {names[fold] if names else fold + 1}, under {_FEWEST_TO_LEARN} training patients of one "
                "outcome are left to learn from. Spread both outcomes over the folds, as StratifiedKFold does."
            )


def _typed(cells: list[str]) -> np.ndarray:
    """Whole numbers sort as numbers, as they do in the user's own DataFrame."""
    whole = all(cell.removeprefix("-").removesuffix(".0").isdecimal() for cell in cells)
    return np.array([int(cell.removesuffix(".0")) for cell in cells] if whole else cells)


def _pairs(cohort: Cohort, rows: Rows, in_tables: Rows, seed: int) -> tuple[list[tuple[Rows, Rows]], str]:
    """Return each fold's training and held-out row numbers, and where they come from. `rows` are in table order."""
    asked: Any = cohort.options.folds
    if not hasattr(asked, "split"):
        return _as_row_numbers(asked), "given as lists of rows"
    splitter, sample = deepcopy(asked), cohort.sample.take(rows)
    shuffles = getattr(splitter, "shuffle", hasattr(splitter, "n_repeats"))
    if shuffles and getattr(splitter, "random_state", 0) is None:
        splitter.random_state = seed
    groups = sample.groups if len(np.unique(sample.groups)) < len(rows) else None
    if cohort.options.patient is not None:
        joined = cohort.gathered.joined
        marks = _typed(filled_cells(joined, joined.require(cohort.options.patient, ""), in_tables))
        # Rows that the data showed to be one patient's all take the mark of the first of them.
        _, first, patient = np.unique(sample.groups, return_index=True, return_inverse=True)
        groups = marks[first][patient]
    name = type(splitter).__name__
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The groups parameter is ignored")
            pairs = list(splitter.split(sample.x, sample.outcome.fold_strata(), groups))
    except (TypeError, ValueError) as error:
        remedy = "Name the groups' column with `patient`." if "'groups'" in str(error) else "Change its settings."
        raise InputError(f"{name} cannot split the {len(rows)} training rows: {error} {remedy}") from None
    state = getattr(splitter, "random_state", None)
    return _as_row_numbers(pairs), f"made by {name}" + (f" with seed {state}" if isinstance(state, int) else "")


def _as_row_numbers(pairs: Sequence[Any]) -> list[tuple[Rows, Rows]]:
    try:
        arrays = [(np.asarray(learning), np.asarray(held)) for learning, held in pairs]
    except TypeError, ValueError:
        arrays = []
    sides = [side for pair in arrays for side in pair]
    if not sides or not all(side.ndim == 1 and side.size and side.dtype.kind in "iu" for side in sides):
        raise InputError(
            "Each fold must be a pair of lists of row numbers, (training, held out), and neither may be empty. To "
            "give each patient's fold, put it in a column and name that."
        )
    return arrays


def _places(pairs: list[tuple[Rows, Rows]], in_tables: Rows, table_rows: int) -> Rows:
    """Return each training patient's number in the pairs, which count either the training rows or all rows."""
    numbers = np.concatenate([side for pair in pairs for side in pair])
    least, most = int(numbers.min()), int(numbers.max())
    if least < 0 or (most >= len(in_tables) and most != table_rows - 1):
        raise InputError(
            f"The folds number rows from {least} to {most}, but the table has {table_rows} rows, of which "
            f'{len(in_tables)} train. Count either from 0, in the order of the table. split="none" trains on all.'
        )
    return in_tables if most >= len(in_tables) else np.argsort(np.argsort(in_tables))


def _repeats(pairs: list[tuple[Rows, Rows]], places: Rows, ids: list[str]) -> list[Rows]:
    """Gather the pairs into repeats, each of which holds every patient out once."""
    repeats, fold_of = [], np.full(len(places), -1)
    for number, pair in enumerate(pairs, start=1):
        learning, held = (np.isin(places, side) for side in pair)
        faults = {
            f"Fold {number} both trains on {{}} and holds that patient out.": learning & held,
            f"Fold {number} neither trains on {{}} nor holds that patient out.": ~learning & ~held,
            f"Fold {number} holds {{}} out again, before every other patient has had a turn.": held & (fold_of >= 0),
        }
        for finding, rows in faults.items():
            if rows.any():
                raise InputError(f"{finding.format(ids[int(rows.argmax())])} {_POOLING}")
        fold_of[held] = fold_of.max() + 1
        if (fold_of >= 0).all():
            repeats.append(fold_of)
            fold_of = np.full(len(places), -1)
    if not repeats or (fold_of >= 0).any():
        left = np.flatnonzero(fold_of < 0)
        raise InputError(
            f"The folds leave out {len(left)} of the {len(ids)} training rows, such as {ids[left[0]]}. {_POOLING}"
        )
    return repeats


def _refuse_parted_patients(fold_of: Rows, groups: Rows, ids: list[str]) -> None:
    _, first, patient = np.unique(groups, return_index=True, return_inverse=True)
    if len(parted := np.flatnonzero(fold_of != fold_of[first][patient])):
        raise InputError(
            f"{ids[first[patient[parted[0]]]]} and {ids[parted[0]]} are rows of one patient, but lie in different "
            "folds, which would flatter every model. Keep each patient's rows in one fold, as GroupKFold does."
        )
