"""What a model is for, in its makers' words."""

import unicodedata
from functools import partial
from typing import Annotated

from pydantic import AfterValidator, Field

from radiomics_pipeline.recipe.settings import Settings


def _printable(text: str, longest: int) -> str:
    """Return the text on one line. The limits leave room for everything on one printed page."""
    text = " ".join(text.split())
    if not text:
        raise ValueError("the text is empty, so write it or remove the key")
    if len(text) > longest:
        raise ValueError(f"the text has {len(text):,} characters, so shorten it to {longest} or fewer")
    if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in text):
        raise ValueError("the text holds a character that cannot be printed, so type it again")
    return text


Title = Annotated[str, AfterValidator(partial(_printable, longest=150))]
Passage = Annotated[str, AfterValidator(partial(_printable, longest=500))]
Label = Annotated[str, AfterValidator(partial(_printable, longest=100))]
Unit = Annotated[str, AfterValidator(partial(_printable, longest=30))]


class About(Settings):
    """The words that the calculator, the nomogram and the sheets print. They change no number."""

    outcome: Title | None = None  # such as "cancer in the lymph nodes at surgery"
    population: Passage | None = None  # for whom the model is meant
    scan: Passage | None = None  # the phase and the protocol
    labels: dict[str, Label] = Field(default_factory=dict)  # by column, the name to print
    units: dict[str, Unit] = Field(default_factory=dict)  # by column
