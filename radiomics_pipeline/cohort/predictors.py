"""Reading the predictors' values, and deriving the recipe's columns from them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from radiomics_pipeline.cohort.roles import ColumnOptions, ColumnRole, Role
from radiomics_pipeline.cohort.roles.options import fits
from radiomics_pipeline.cohort.roles.role import CASES_ONLY, IGNORED, NOT_NAMED
from radiomics_pipeline.cohort.values.reading import read_values
from radiomics_pipeline.predictor import RAD_SCORE, Derived, Input
from radiomics_pipeline.predictor.model import ingredients, lineage
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables.columns.deriving import Columns, derive, derived_names, edges_of
from radiomics_pipeline.tables.columns.kinds import describe
from radiomics_pipeline.tables.headers.names import spelling_key
from radiomics_pipeline.tables.join.joined import Joined


@dataclass
class Predictors:
    """The columns that models may learn from, and the role that every column was given."""

    columns: Columns  # the predictors, and what they are derived from
    roles: dict[str, ColumnRole]  # of the tables' columns, then of the derived ones
    at_limit: dict[str, int] = field(default_factory=dict)  # by column, how many cells are such as <0.5
    notes: list[str] = field(default_factory=list)
    assigned: dict[str, ColumnRole] = field(default_factory=dict)  # the tables' columns' roles before they were read

    def require_usable(self) -> None:
        """Refuse what no model can be learned from."""
        columns = self.columns
        for role in self.roles.values():
            if role.problem:
                raise InputError(role.problem)
        if not set(columns.cells) - columns.auxiliary:
            raise InputError(
                f"{columns.name} holds no predictor. Add clinical columns, features, or Image and Mask. "
                "`radiomics-pipeline inspect` says why each column is left out."
            )
        if any(item.radiomic for item in columns.inputs.values()) and RAD_SCORE in map(spelling_key, columns.cells):
            raise InputError(f"{columns.name} holds both features and a {RAD_SCORE} column. --ignore one or the other.")


def read_predictors(joined: Joined, roles: dict[str, ColumnRole], options: ColumnOptions, recipe: Recipe) -> Predictors:
    """Read the columns whose roles make them predictors.

    A column that cannot be read gets its `problem`, so that all such columns can be listed at once.
    """
    predictors, edges = Predictors(Columns(joined.name), dict(roles), assigned=roles), edges_of(recipe)
    columns = predictors.columns

    def read(*items: Input) -> None:
        for found in read_values(joined, items, edges):
            columns.add(found.input, found.values)
            predictors.at_limit[found.input.name] = found.at_limit
            predictors.notes += found.notes

    def fetch(name: str) -> None:
        column = joined.find(name)
        if column and roles[column].role is not Role.OUTCOME and isinstance(item := describe(joined, column), Input):
            read(item)
            columns.auxiliary.add(column)

    inputs = [role.input for role in roles.values() if role.input]
    try:
        read(*inputs)
    except InputError:
        for item in inputs:
            try:
                read(item)
            except InputError as error:
                predictors.roles[item.name] = ColumnRole(
                    roles[item.name].role, "unreadable", str(error), problem=str(error)
                )
    if not any(role.problem for role in predictors.roles.values()):
        derive(columns, recipe, fetch, [name for name in derived_names(recipe) if _fits_any(name, options.predictors)])
        _settle_derived(predictors, options, recipe)
    return predictors


def _settle_derived(predictors: Predictors, options: ColumnOptions, recipe: Recipe) -> None:
    """Give the derived columns their roles, and take theirs from the columns that these replace."""
    columns, roles = predictors.columns, predictors.roles
    for derived in columns.derived:
        roles[derived.name] = _derived_role(derived, roles, options, recipe)
    of_cases = [group.column for group in recipe.evaluation.subgroups.values() if group.against_all_controls]
    roles |= dict.fromkeys(_kin(columns, list(filter(None, map(columns.find, of_cases)))), CASES_ONLY)
    for name in columns.cells:
        if roles[name].role is Role.LEFT_OUT:
            columns.auxiliary.add(name)
        elif name in columns.auxiliary and roles[name].role is not Role.ID:
            reason = "The recipe uses it, but not as a predictor of its own."
            roles[name] = ColumnRole(Role.LEFT_OUT, roles[name].holds, reason, ingredient=True)


def _derived_role(derived: Derived, roles: dict[str, ColumnRole], options: ColumnOptions, recipe: Recipe) -> ColumnRole:
    formula = f"{derived.operation} of {', '.join(derived.of)}"
    role = ColumnRole(Role.CLINICAL, formula, "The recipe derives it.")
    if _fits_any(derived.name, options.ignore):
        return IGNORED
    if _fits_any(derived.name, [*options.predictors, *recipe.tables.keep]):
        return replace(role, named=True)
    # A formula is no way around the reason for which one of its sources is left out.
    for source in derived.of:
        if roles[source] is NOT_NAMED:
            return NOT_NAMED
        if roles[source].too_late:
            return replace(roles[source], reason=f"It is derived from {source}. {roles[source].reason}")
    return role


def _fits_any(name: str, patterns: Sequence[str]) -> bool:
    return any(fits(name, pattern) for pattern in patterns)


def _kin(columns: Columns, names: Sequence[str]) -> set[str]:
    """These columns, those that they come from, and whatever else is derived from either."""
    made_of = ingredients(columns.derived, ())
    roots = set(lineage(names, made_of))
    return roots | {name for name in made_of if roots.intersection(lineage([name], made_of))}
