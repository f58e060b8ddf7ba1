"""Both steps of the search for independent clinical predictors."""

from collections.abc import Iterator

from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import MOST_MAIN_ROWS, Cell, ReportTable, listing
from radiomics_pipeline.report.section import Section
from radiomics_pipeline.study.results import Results


def step_listings(results: Results) -> Iterator[ReportTable]:
    """Yield the table of each variable's tests."""
    if (table := results.tables.get("clinical-selection")) is None:
        return
    numbers: dict[str, Cell] = {
        "Step 1: p alone": lambda row: wording.p_value(row["univariable_p"]),
        "Step 2: p beside the others": lambda row: wording.p_value(row["multivariable_p"]),
        "In the nomogram": lambda row: "yes" if row["kept"] else "no",
    }
    note = (
        "Likelihood-ratio tests of whole variables, in the training set and without any rad-score. Those with "
        f"p < {results.trained_by.clinical.selection_p:g} alone enter step 2, as far as the events allow; a dash marks "
        "the rest. There the weakest is dropped until all are significant, and each variable shows its last p."
    )
    caption, main = "The two steps of the clinical selection", len(table) <= MOST_MAIN_ROWS
    yield listing(table, caption, {"Variable": "variable"}, numbers, note=note, main=main)


SECTION = Section("clinical-selection", "Independent clinical predictors", blocks=[step_listings])
