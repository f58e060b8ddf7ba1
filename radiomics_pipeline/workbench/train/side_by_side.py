"""Which runs can be set against one another."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from radiomics_pipeline.runtime.outputs.answer import Answer, CrossValidated
from radiomics_pipeline.workbench.train.kept import Kept


@dataclass
class Group:
    """Runs that predict the same thing in the same training patients, in the order in which they were given."""

    answer: Answer  # of the first
    basis: CrossValidated
    differs: str  # in what, from the nearest of the groups before it
    runs: list[Kept] = field(default_factory=list)


def comparable_groups(runs: Sequence[Kept]) -> list[Group]:
    """Group the runs. No figure has a part in their order, so none is ranked."""
    groups: list[Group] = []
    for run in runs:
        if run.answer is None or (basis := run.answer.cross_validated) is None:
            continue
        differences = [_difference(run.answer, basis, group) for group in groups]
        if "" in differences:
            groups[differences.index("")].runs.append(run)
        else:
            groups.append(Group(run.answer, basis, max(differences, key=_NEARNESS.index, default=""), [run]))
    return groups


_NEARNESS = _OUTCOME, _PATIENTS, _VALUES, _ENDPOINT = (
    "the outcome differs",
    "the training patients differ",
    "some patients' recorded outcomes differ",
    "the main horizon or level differs",
)


def _difference(answer: Answer, basis: CrossValidated, group: Group) -> str:
    if answer.target != group.answer.target:
        return _OUTCOME
    if basis.patients != group.basis.patients:
        return _PATIENTS
    if basis.outcomes != group.basis.outcomes:
        return _VALUES
    return "" if list(basis.figures) == list(group.basis.figures) else _ENDPOINT
