"""The topics of the CLEAR and TRIPOD+AI reporting guidelines, and which of them a run documents."""

from collections.abc import Iterator

from radiomics_pipeline.report.blocks import ReportTable
from radiomics_pipeline.report.section import Section
from radiomics_pipeline.study.results import Results

_CLEAR, _TRIPOD, _BOTH = "CLEAR", "TRIPOD+AI", "Both"
# The topic, its guideline, the table whose presence shows that the run covers it, where, and what is left to authors.
_TOPICS = (
    ("Title, abstract and aims", _BOTH, None, "", "The clinical question, the intended users and earlier models"),
    ("Ethics and openness", _BOTH, None, "", "Approval, consent, funding, conflicts, protocol and registration"),
    ("Patient involvement", _TRIPOD, None, "", "Whether patients or the public helped to shape the study"),
    ("Source of the data", _BOTH, None, "", "Design, centres, dates, treatments and overlap with earlier papers"),
    ("Eligibility and flow", _BOTH, "flow", "Patients", "The criteria, and exclusions before the tables were made"),
    ("Outcome", _BOTH, "sets", "Patients", "The reference standard, its timing, and blinding to the predictors"),
    ("Predictors", _BOTH, "columns", "Patients", "How and when each was measured"),
    ("Baseline characteristics", _BOTH, "baseline-by-outcome", "Patients", ""),
    ("Sample size", _BOTH, "sample-size", "Patients", "How the size was planned"),
    ("Missing data", _BOTH, "columns", "Patients; Methods", "Why values are missing"),
    ("Imaging", _CLEAR, None, "", "Scanners, contrast phase, slice thickness and reconstruction"),
    ("Segmentation", _CLEAR, None, "", "Who drew the masks, with what tool, and how well readers agree"),
    ("Preprocessing and extraction", _CLEAR, "extraction", "Methods", ""),
    ("Feature selection", _CLEAR, "funnel", "The rad-score; Methods", ""),
    ("Partition and leakage", _BOTH, "sets", "Patients; Methods", "For named sets, how they were formed"),
    ("Modelling, tuning and class balance", _BOTH, "selection-frequency", "Methods; recipe.yaml", ""),
    ("Cut-off", _BOTH, "confusion", "Risks and cut-offs", "Whether it suits the clinical decision"),
    ("Discrimination and calibration", _BOTH, "metrics", "Performance; Curves", ""),
    ("Clinical usefulness", _BOTH, "net-benefit", "Curves", "Which thresholds matter in practice"),
    ("Comparison with simpler models", _BOTH, "comparisons", "Comparisons", ""),
    ("Subgroups and fairness", _TRIPOD, "subgroups", "Subgroups and comparators", "Performance by social group"),
    ("Explanation of the model", _CLEAR, "shap-importance", "Explanations", ""),
    ("The full model", _BOTH, "odds-ratios", "The nomogram; model.zip", "Where readers can get it"),
    ("Software, code and data", _BOTH, "metrics", "Methods", "Where the code and data are shared"),
    ("Limitations and use", _BOTH, "metrics", "The answer", "Bias, generalisability and the place in care"),
)


def checklist(results: Results) -> Iterator[ReportTable]:
    """Yield the table of the guidelines' topics, with where this run documents each."""
    present = {name for name, table in results.tables.items() if len(table)}
    present |= {"extraction"} if results.predictor.extraction else set()
    radiomic = "funnel" in present or any(item.radiomic for item in results.predictor.inputs)
    rows = []
    for topic, guideline, evidence, where, left in _TOPICS:
        if evidence in present:
            rows.append([topic, guideline, "Partly" if left else "Yes", where, left])
        elif radiomic or guideline != _CLEAR:
            rows.append([topic, guideline, "No", "", left or "All of it"])
    header = ["Topic", "Guideline", "Documented", "Where", "The authors must supply"]
    note = "A summary by topic. It does not replace the official checklists, which journals ask for item by item."
    yield ReportTable("Reporting checklist", header, rows, len(header), note)


SECTION = Section("checklist", "CLEAR and TRIPOD+AI", blocks=[checklist])
