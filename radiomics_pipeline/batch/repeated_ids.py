"""An ID that stands twice among new patients costs that patient, and not the batch."""

from collections import defaultdict

from radiomics_pipeline.batch.manifest import is_manifest
from radiomics_pipeline.runtime.phrases import listed
from radiomics_pipeline.tables import Table
from radiomics_pipeline.tables.headers.names import spelling_key


def without_repeated_ids(table: Table, id_column: str | None, *, repeats: bool) -> tuple[Table, dict[str, str]]:
    """Return the table with the first row of each repeated ID, and by ID why that patient can have no risk.

    With `repeats`, only a manifest's rows must be distinct. A table in which most IDs repeat is one of repeated
    results: it is returned whole, for the join to refuse.
    """
    column, scans = table.id_column(id_column), is_manifest(table)
    if column is None or (repeats and not scans):
        return table, {}
    region = table.find("Region") if scans else None
    regions = map(spelling_key, table.text(region)) if region else [""] * len(table)
    rows = defaultdict(list)
    for row, place in enumerate(zip(table.text(column), regions, strict=True)):
        rows[place].append(row)
    repeated = {place: own for place, own in rows.items() if place[0] and len(own) > 1}
    if not repeated or 2 * len(repeated) > len(rows):
        return table, {}
    later = {row for own in repeated.values() for row in own[1:]}
    reasons = {
        case: f"column {column}: this ID is in rows {listed(str(table.row_numbers[row]) for row in own)}. "
        "Keep one row for each patient."
        for (case, _), own in repeated.items()
    }
    return table.take([row for row in range(len(table)) if row not in later]), reasons
