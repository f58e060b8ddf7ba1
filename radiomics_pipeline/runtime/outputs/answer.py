"""answer.json: a report's opening as data, which can be read without the libraries that made it."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

ANSWER_FILE = "answer.json"


class ShownTable(BaseModel):
    """A table whose cells are finished text."""

    caption: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1  # the rest hold numbers
    note: str = ""


class ShownFigure(BaseModel):
    """One of the paper's own figures."""

    name: str  # of its files under figures/
    label: str  # such as "Figure 2"
    title: str
    caption: str
    inches: float  # wide


class CrossValidated(BaseModel):
    """What sets one training run beside another. No test patient has a part in it."""

    size: str  # such as "150 patients, 63 events"
    patients: str  # a digest of all the training patients' IDs together
    outcomes: str  # a digest of their IDs and outcomes
    figures: dict[str, str]  # of the final model, by heading
    chosen: bool  # the final model was chosen on these same folds


class Answer(BaseModel):
    """What a training run or a validation found, in the report's words."""

    target: str  # what is predicted, in words that can follow "predicts"
    kind: str  # of outcome
    final: str
    fingerprint: str
    synthetic: bool
    headline: str
    choice: str
    opening: list[str]
    table: ShownTable
    findings: dict[str, list[str]]  # by heading
    cautions: list[str]
    notes: list[str] = []
    figures: list[ShownFigure]
    cross_validated: CrossValidated | None = None  # a validation has none


def read_answer(folder: Path) -> Answer | None:
    """Return the answer in a report's folder, or None if it is absent or damaged."""
    try:
        return Answer.model_validate_json((folder / ANSWER_FILE).read_bytes())
    except OSError, ValidationError:
        return None
