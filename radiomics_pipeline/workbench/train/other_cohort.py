"""The cohort on which a model is to be validated, as the user has chosen it."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path

from radiomics_pipeline.runtime.errors import InputError, at_fault
from radiomics_pipeline.workbench.store import Study


@dataclass(frozen=True)
class OtherCohort:
    """The first form's fields. Paths are relative to the study's folder, if they lie there."""

    run: str = ""  # the name of its folder
    table: str = ""
    sheet: str = ""
    scans: str = ""  # a folder, a manifest or a table of features
    encoding: str = ""

    @classmethod
    def of(cls, study: Study) -> OtherCohort:
        """Return the study's saved choice."""
        saved = study.choices("validate")
        return cls(**{item.name: saved.get(item.name, "") for item in fields(cls)})

    def save(self, study: Study) -> None:
        """Keep the choice."""
        study.choose("validate", **asdict(self))

    @property
    def tables(self) -> list[str]:
        """The tables as `validate` takes them."""
        table = f"{self.table}:{self.sheet}" if self.sheet else self.table
        return [self.scans, table] if self.scans and self.scans != self.table else [table]

    def columns(self, study: Study) -> list[str]:
        """Read the names of the table's columns."""
        from radiomics_pipeline.tables import read_table

        with at_fault("table"):
            return list(read_table(study.folder / self.tables[-1], encoding=self.encoding or None).columns)

    def inputs(self, study: Study) -> list[str]:
        """List what is read. A folder's stamp covers only its own entries, so each folder below counts too."""
        scans = study.folder / self.scans
        if self.scans and scans.is_dir():
            below = [folder for folder, _, _ in scans.walk()]
        else:
            below = _folders_named_in(study.folder / self.tables[0], study, self.encoding or None)
        return list(dict.fromkeys(filter(None, [self.table, self.scans, *map(study.relative, below)])))


def _folders_named_in(source: Path, study: Study, encoding: str | None) -> list[Path]:
    """The folders of a manifest's scans and masks, but for any that the study's own files keep changing."""
    from radiomics_pipeline.batch.manifest import PATH_COLUMNS, is_manifest, locate
    from radiomics_pipeline.tables import read_table

    try:
        table = read_table(source, encoding=encoding)
    except InputError:
        return []  # The validation itself says what is wrong.
    columns = filter(None, map(table.find, PATH_COLUMNS if is_manifest(table) else ()))
    paths = filter(None, (locate(cell, table.folder) for column in columns for cell in table.text(column)))
    folders = dict.fromkeys((path if path.is_dir() else path.parent).resolve() for path in paths)
    return [folder for folder in folders if not study.folder.resolve().is_relative_to(folder)]
