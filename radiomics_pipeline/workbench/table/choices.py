"""What the user has said of the tables, and the options of the commands that it comes to."""

from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_hexdigest

from radiomics_pipeline.workbench.store import Outside, Study
from radiomics_pipeline.workbench.store.results import stamp

KINDS = ("binary", "ordered", "survival")
RECIPE_FILE = "table-recipe.yaml"


@dataclass
class Source:
    """One of the user's tables."""

    path: str  # relative to the study's folder, if it lies there
    sheet: str = ""
    seen: str = ""  # the file's stamp when the choices were last saved

    def file(self, study: Study) -> Path:
        """Return the file's place."""
        return study.folder / self.path

    def was_chosen(self, study: Study) -> bool:
        """Tell whether pages may read the file. A study from somebody else may name any on this computer."""
        try:
            study.allowed(self.path)
        except Outside:
            return False
        return True

    def argument(self, study: Study) -> str:
        """Return the table as the commands take it."""
        return f"{self.file(study)}:{self.sheet}" if self.sheet else str(self.file(study))

    def has_changed(self, study: Study) -> bool:
        """Tell whether the file is another than when the choices were last saved."""
        return stamp(self.file(study)) != self.seen


@dataclass
class Choices:
    """The page's fields as they were typed. The commands judge them, so a refusal loses nothing."""

    tables: list[Source] = field(default_factory=list)
    with_scans: bool = True
    id: str = ""
    encoding: str = ""
    average_repeats: bool = False
    kind: str = "binary"
    outcome: str = ""
    positive: list[str] = field(default_factory=list)
    negative: list[str] = field(default_factory=list)
    levels: list[str] = field(default_factory=list)  # from the lowest
    time: list[str] = field(default_factory=list)
    horizon: list[str] = field(default_factory=list)
    unticked: list[str] = field(default_factory=list)
    vouched: list[str] = field(default_factory=list)  # ticked against the advice of `inspect`
    categories: list[str] = field(default_factory=list)  # columns whose numbers stand for categories
    missing: list[str] = field(default_factory=list)
    patient: str = ""
    site: str = ""
    split: str = ""
    about: dict[str, Any] = field(default_factory=dict)
    refused: bool = False  # whether anything was left to mend when they were last saved

    @classmethod
    def of(cls, study: Study) -> Choices:
        """Return the study's saved choices."""
        saved = study.choices("table")
        known: dict[str, Any] = {item.name: saved[item.name] for item in fields(cls) if item.name in saved}
        known["tables"] = [Source(**source) for source in saved.get("tables", [])]
        return cls(**known)

    @property
    def version(self) -> str:
        """A text that changes with any choice. A form carries it, to tell whether it shows the present ones."""
        tables = [[source.path, source.sheet] for source in self.tables]
        return xxh3_64_hexdigest(ascii(asdict(self) | {"tables": tables, "refused": None}).encode())

    def save(self, study: Study) -> None:
        """Keep the choices, and write the part of them that the command line takes as a recipe."""
        import yaml

        study.choose("table", **asdict(self))
        if recipe := self.recipe():
            text = yaml.safe_dump(recipe, allow_unicode=True, sort_keys=False)
            (study.folder / RECIPE_FILE).write_text(text, encoding="utf-8")
        else:
            (study.folder / RECIPE_FILE).unlink(missing_ok=True)

    def add_table(self, study: Study, path: Path) -> None:
        """List a further table."""
        self.tables.append(Source(study.relative(path), seen=stamp(path)))

    def options(self) -> dict[str, Any]:
        """Return the options that `inspect` and `train` share, but for the ticks, which depend on the columns."""
        options: dict[str, Any] = {"id": self.id, "encoding": self.encoding, "missing": self.missing}
        if self.outcome and (self.kind != "survival" or self.time):
            options["outcome"] = self.outcome
            if self.kind == "ordered":
                options["ordered"] = True
            else:
                options |= {"positive": self.positive, "negative": self.negative}
            if self.kind == "survival":
                options |= {"time": self.time, "horizon": self.horizon}
        options |= {"patient": self.patient, "site": self.site, "split": self.split}
        return {name: value for name, value in options.items() if value}

    def purposes(self) -> set[str]:
        """Return the columns that are chosen for something, and so cannot be predictors."""
        return {self.outcome, *(self.time if self.kind == "survival" else ()), self.patient, self.site, self.split}

    def recipe(self) -> dict[str, Any]:
        """Return the sections of a recipe that the choices fill."""
        types: dict[str, Any] = {name: "categorical" for name in self.categories if name != self.outcome}
        if self.kind == "ordered" and self.outcome and self.levels:
            types[self.outcome] = self.levels
        tables = {"types": types, "repeated": "average" if self.average_repeats else None}
        sections = {"about": self.about, "tables": {key: value for key, value in tables.items() if value}}
        return {name: section for name, section in sections.items() if section}


def record_table(study: Study, table: Path, outcome: str, about: dict[str, Any] | None = None) -> None:
    """Make this the study's one table, with a yes-or-no outcome and any words for the model."""
    choices = Choices(outcome=outcome, about=about or {})
    choices.add_table(study, study.folder / table)
    choices.save(study)
