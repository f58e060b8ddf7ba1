"""How well the readers agree: in their outlines, by Dice's coefficient, and in the features, by the ICC."""

from collections.abc import Iterator

from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import ReportTable, Row, listing
from radiomics_pipeline.report.section import MethodsStep, Section
from radiomics_pipeline.runtime.phrases import counted
from radiomics_pipeline.study.results import Results


def agreement_listings(results: Results) -> Iterator[ReportTable]:
    """Yield the table that sums up the overlaps and the ICCs."""
    if (table := results.tables.get("agreement")) is None:
        return
    notes = {
        "dice": "Dice: the overlap of a patient's two outlines, from 0 (none) to 1 (the same), over the patients.",
        "icc": f"ICC: ICC(2,1) between {_readings(results)}, over the features, before any filter; tables/icc.csv "
        "lists each.",
    }
    yield listing(
        table,
        "Agreement between readings, in the training set",
        {"Measure": _measure},
        {"Patients": "patients", "Median (IQR)": _median, "Range": _range},
        note=" ".join([*(notes[measure] for measure in table["measure"].unique()), "IQR: interquartile range."]),
    )


def _readings(results: Results) -> str:
    return "perturbed copies of each case" if results.trained_by.perturbations else "the two readers"


def _measure(row: Row) -> str:
    if row["measure"] == "icc":
        return f"ICC of {counted(row['values'], 'feature')}"
    return f"Dice, {row['region']}" if row["region"] else "Dice"


def _median(row: Row) -> str:
    return wording.interval((row["median"], row["lower_quartile"], row["upper_quartile"]))


def _range(row: Row) -> str:
    return f"{wording.number(row['least'])} to {wording.number(row['most'])}"


def _methods(results: Results) -> Iterator[str]:
    measures = set(results.tables["agreement"]["measure"]) if "agreement" in results.tables else set()
    if "dice" in measures:
        yield "The overlap of the two readers' outlines was measured by Dice's coefficient."
    if "icc" in measures:
        yield f"Each feature's agreement between {_readings(results)} was measured by the ICC(2,1)."


SECTION = Section(
    "agreement", "Agreement between readings", blocks=[agreement_listings], methods={MethodsStep.SELECTION: _methods}
)
