"""A study's manifest.csv, and the file beside it that remembers the search."""

import hashlib
import json
import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path

from radiomics_pipeline.batch.correct.rows import COLUMNS, FILE_COLUMNS, Cells, Pairing, Row, cell_for
from radiomics_pipeline.runtime.outputs.single import replacing


def load(manifest: Path) -> Pairing:
    """The manifest with what is remembered of its search. One that was edited elsewhere is taken as it is."""
    if not manifest.is_file():
        return Pairing()
    pairing, digest = _remembered(manifest)
    if digest != _digest(manifest):
        rows, known = read_cells(manifest, manifest.parent), {row.key for row in pairing.rows}
        pairing.follow(rows)
        # Nothing is written until a row is corrected, so a new row's key must come out the same each time.
        for row in pairing.rows:
            if row.key not in known:
                row.key = hashlib.sha256(json.dumps(row.cells).encode()).hexdigest()[:12]
                while row.key in known:
                    row.key += "0"
                known.add(row.key)
    return pairing


def save(pairing: Pairing, manifest: Path) -> None:
    """Write the manifest. One from another source, or that was written or edited elsewhere, is kept as a copy."""
    import pandas as pd

    from radiomics_pipeline.tables import write_csv

    rows = pairing.kept
    named = dict.fromkeys([*COLUMNS, *(column for row in rows for column in row.cells)])
    columns = [name for name in named if name in COLUMNS[:3] or name not in COLUMNS or any(row[name] for row in rows)]
    earlier, digest = _remembered(manifest)
    if manifest.is_file() and (digest != _digest(manifest) or earlier.source != pairing.source):
        copies = (manifest.with_suffix(f".before-{number}.csv") for number in count(1))
        shutil.copy2(manifest, next(path for path in copies if not path.exists()))
    with replacing(_memory(manifest)) as memory, replacing(manifest) as scratch:
        write_csv(pd.DataFrame([[row[column] for column in columns] for row in rows], columns=columns), scratch)
        record = {"digest": _digest(scratch), **vars(pairing)}
        memory.write_text(json.dumps(record, default=vars), encoding="utf-8")


def read_cells(manifest: Path, study: Path) -> list[Cells]:
    """Any manifest's rows under the usual headers, with paths as the study's own manifest holds them."""
    from radiomics_pipeline.batch.manifest import locate
    from radiomics_pipeline.tables import read_table
    from radiomics_pipeline.tables.join.identifiers import with_ids

    [table] = with_ids([read_table(manifest)], None)
    for name in ("Image", "Mask"):
        table.require(name, "A manifest needs the columns ID, Image and Mask.")
    headers = {table.find(name): name for name in COLUMNS}
    columns = {headers.get(column, column): table.text(column) for column in table.columns}
    own_id = table.id_column()
    columns["ID"] = table.text(own_id) if own_id else table.ids()
    for name in columns.keys() & FILE_COLUMNS:
        paths = [locate(cell, table.folder) for cell in columns[name]]
        columns[name] = [cell_for(path, study) if path else "" for path in paths]
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]


def _remembered(manifest: Path) -> tuple[Pairing, str]:
    """The pairing as it was last saved, and the digest of the manifest that was written from it."""
    with suppress(OSError, ValueError, TypeError, KeyError):
        record = json.loads(_memory(manifest).read_bytes())
        digest, rows = record.pop("digest"), [Row(**row) for row in record.pop("rows")]
        return Pairing(rows, **record), digest
    return Pairing(), ""


def _memory(manifest: Path) -> Path:
    return manifest.with_suffix(".search.json")


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
