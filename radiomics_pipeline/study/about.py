"""Matching the labels and units of a recipe's `about` to the study's columns."""

from collections.abc import Mapping
from dataclasses import dataclass

from radiomics_pipeline.predictor.steps.radscore import DENSE_SCORE, RAD_SCORE
from radiomics_pipeline.recipe.about import About
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables.columns.deriving import Columns
from radiomics_pipeline.tables.headers.lookup import ColumnLookup
from radiomics_pipeline.tables.headers.names import spelling_key, split_header
from radiomics_pipeline.tables.headers.units import parse_unit, same_unit
from radiomics_pipeline.tables.join.joined import Joined


@dataclass(frozen=True)
class _Nameable(ColumnLookup):
    """The tables' columns, the derived ones and the imaging scores."""

    name: str
    cells: Mapping[str, str | None]  # each one's unit, if its header or its cells state one


def resolve_about(about: About | None, joined: Joined, columns: Columns) -> About | None:
    """Return `about` with its labels and units under the columns' own names.

    Raises InputError for a name that fits no column, a unit that contradicts the table's, and two like labels.
    """
    if about is None or not (about.labels or about.units):
        return about
    units = dict.fromkeys(_score_names(columns)) | {name: split_header(name)[1] for name in joined.columns}
    units |= {name: item.unit or units.get(name) for name, item in columns.inputs.items()}
    known = _Nameable(joined.name, units)
    labels, stated = _by_column(about.labels, "labels", known), _by_column(about.units, "units", known)
    for column, unit in stated.items():
        _check_unit("units", column, unit, units[column])
    for column, label in labels.items():
        if unit_in_label := split_header(label)[1]:
            _check_unit("labels", column, unit_in_label, units[column] or stated.get(column))
    _check_distinct(labels, columns)
    return about.model_copy(update={"labels": labels, "units": stated})


def _score_names(columns: Columns) -> list[str]:
    """The names that the imaging scores of these features can get."""
    from radiomics_pipeline.learn.scores.regions import by_origin  # `inspect` seldom needs the libraries that fit.

    groups = by_origin([item for item in columns.inputs.values() if item.radiomic])
    suffixes = ["", *(group.name.removeprefix(RAD_SCORE) for group in groups)] if groups else []
    return [score + suffix for score in (RAD_SCORE, DENSE_SCORE) for suffix in suffixes]


def _by_column(texts: Mapping[str, str], key: str, known: _Nameable) -> dict[str, str]:
    names: dict[str, str] = {}
    for name in texts:
        column = known.require(name, f"Correct or remove that name in the recipe's about.{key}.", option="recipe")
        if names.setdefault(column, name) != name:
            finding = f'about.{key}: both "{names[column]}" and "{name}" name the column "{column}".'
            raise InputError(f"{finding} Remove one.", option="recipe")
    return {column: texts[name] for column, name in names.items()}


def _check_unit(key: str, column: str, unit: str, own: str | None) -> None:
    if own and spelling_key(unit) != spelling_key(own) and not (parse_unit(unit) and same_unit(unit, own)):
        raise InputError(
            f'about.{key} gives "{column}" in {unit}, but its values are in {own}. Nothing is converted: '
            f"write {own}, or leave the unit out.",
            option="recipe",
        )


def _check_distinct(labels: Mapping[str, str], columns: Columns) -> None:
    """Two fields of one name would invite a value in the wrong one."""
    owners = {name: name for name in columns.inputs if name not in labels}
    for column, label in labels.items():
        if column in columns.inputs and owners.setdefault(label, column) != column:
            finding = f'about.labels would print both "{owners[label]}" and "{column}" as "{label}".'
            raise InputError(f"{finding} Give each a label of its own.", option="recipe")
