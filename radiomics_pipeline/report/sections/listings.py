"""Tables of the patients, and of what was fitted."""

from collections.abc import Iterator

from radiomics_pipeline.predictor import RAD_SCORE
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import Cell, Prose, ReportTable, listing
from radiomics_pipeline.runtime.phrases import counted
from radiomics_pipeline.study.results import Results

# Features can be far from 0 beside their spread, so a mean needs more digits than a weight.
_WEIGHT_DIGITS, _MEAN_DIGITS = 6, 10
_FACTS = {
    "maker": "Maker",
    "model": "Model",
    "kvp": "Tube voltage (kVp)",
    "kernel": "Kernel",
    "slice_thickness": "Slice thickness (mm)",
}
_CRITERIA = {
    "shrinkage": "Coefficients need shrinking by at most 10%",
    "optimism": "Nagelkerke's R² is overstated by at most 0.05",
    "overall_risk": "The overall risk is known to within 0.05",
}


def patient_listings(results: Results) -> Iterator[ReportTable]:
    if (flow := results.tables.get("flow")) is not None:
        unit = "Rows" if "rows" in results.tables["sets"] else "Patients"
        yield listing(flow, "From the tables to the analysis", {"Step": "step"}, {unit: "patients"})
    yield listing(
        results.tables["sets"],
        "Sets of patients",
        {"Set": wording.row_set},
        {"Patients": "patients", "Events": "events"},
        note=f"An event is {wording.event_name(results.predictor.outcome)}.",
    )
    if (size := results.tables.get("sample-size")) is not None:
        yield listing(
            size,
            "Training patients needed, by Riley's criteria",
            {"Criterion": lambda row: _CRITERIA[row["criterion"]]},
            {"Needed": "needed", "Available": "patients"},
            note=f"For {counted(size['parameters'].iloc[0], 'candidate parameter')} and a Cox-Snell R² of "
            f"{size['r_squared'].iloc[0]:.2f}: the final model's in cross-validation, or 15% of the largest possible "
            "if that is more. Any radiomic features count as one parameter, so the true need may be greater.",
        )


def scanner_listings(results: Results) -> Iterator[ReportTable]:
    """What the scans' files state of their acquisition."""
    if (table := results.tables.get("scanners")) is not None:
        sets = [name for name in results.tables["sets"]["set"] if name in set(table["set"])]
        rows = [
            [_FACTS[str(fact)], str(value), *(str(own.loc[own["set"] == name, "patients"].sum()) for name in sets)]
            for (fact, value), own in table.groupby(["fact", "value"], sort=False)
        ]
        header = ["Setting", "Value", *map(wording.set_heading, sets)]
        yield ReportTable(
            "Scanners and protocols", header, rows, 2, "Patients. One whose scans differ counts under each."
        )


def baseline_listings(results: Results) -> Iterator[ReportTable]:
    for grouping in ("outcome", "set"):
        if (table := results.tables.get(f"baseline-by-{grouping}")) is not None:
            rows = [
                [variable, *cells, str(missing), test, wording.p_value(p), wording.number(smd)]
                if isinstance(test, str)
                else ["", *cells, "", "", "", ""]
                for variable, *cells, missing, test, p, smd in table.itertuples(index=False)
            ]
            header = ["Variable", "", *table.columns[2:-4], "Missing", "Test", "p", "SMD"]
            note = "Categories are n (%). IQR: interquartile range. SMD: standardised mean difference."
            yield ReportTable(f"Baseline characteristics by {grouping}", header, rows, 2, note)


def column_listings(results: Results) -> Iterator[ReportTable]:
    """How the tables were read, and what could not be derived from them."""
    if (columns := results.tables.get("columns")) is not None:
        texts = {"Column": "column", "Read as": "read_as", "Why": "reason", "Unit": "unit"}
        yield listing(columns, "How each column was read", texts, {"Missing": "missing", "At a limit": "at_limit"})
    if (skipped := results.tables.get("skipped")) is not None:
        caption = "Derived columns, subgroups and comparators that were skipped"
        yield listing(skipped, caption, {"Column": "column", "Why": "reason"}, {})


def rad_score_formula(results: Results) -> Iterator[Prose]:
    """The terms add up to the saved model's score."""
    if "rad-score" in results.tables:
        meaning = (
            "The rad-score is the sum of these terms, each of the form weight × (feature − training mean) / training "
            "SD. tables/rad-score.csv holds them at full precision."
        )
        yield Prose([meaning])
        formulas = results.tables["rad-score"].groupby("score", sort=False)
        for score, rows in formulas:
            terms = [
                f"{_signed(row['weight'], _WEIGHT_DIGITS)} × ({row['feature']} {_signed(-row['mean'], _MEAN_DIGITS)})"
                f" / {row['sd']:.{_WEIGHT_DIGITS}g}"
                for row in rows.to_dict("records")
            ]
            yield Prose([f"{score} ="] * (score != RAD_SCORE or len(formulas) > 1) + terms, "formula")
    elif "funnel" in results.tables:
        yield Prose(["This run gave no rad-score, so there is no formula."])


def input_listings(results: Results) -> Iterator[ReportTable]:
    tables = results.tables
    if "top-k" in tables:
        numbers = {
            "AUC (95% CI)": lambda row: wording.row_interval(row, "auc", 3),
            "Log loss": lambda row: wording.number(row["log_loss"], 3),
        }
        yield listing(
            tables["top-k"],
            "Cross-validated performance by number of inputs",
            {"Inputs": lambda row: f"{row['inputs']}{' (chosen)' * bool(row['chosen'])}"},
            numbers,
            note="Under one fast learner, with the inputs ranked again in each fold. The log loss chooses.",
        )
    if "importances" in tables:
        yield listing(
            tables["importances"],
            "Importance of each input",
            {"Model": "model", "Input": "input"},
            {
                "Importance": lambda row: wording.number(row["importance"], 3),
                "Relative to the largest": lambda row: wording.number(row["relative"]),
            },
            note="Each learner has its own measure, so compare inputs within a model only.",
        )
    if "selection-frequency" in tables:
        yield listing(
            tables["selection-frequency"],
            "How often each input was selected",
            {"Input": "input", "On the whole training set": lambda row: "kept" if row["selected"] else "not kept"},
            {"Folds": "folds", "Share of folds": lambda row: wording.percent(row["share"])},
            secondary=True,
        )
    if "tuned" in tables:
        texts = {"Model": "model", "Setting": "setting"}
        yield listing(tables["tuned"], "Tuned settings", texts, {"Value": lambda row: _setting(row["value"])})


def shapley_listings(results: Results) -> Iterator[ReportTable]:
    tables, note = results.tables, "On the log-odds scale."
    shares: dict[str, Cell] = {
        "Mean |SHAP|": lambda row: wording.number(row["mean_abs_shap"], 3),
        "Share": lambda row: wording.number(row["share"]),
        "Cumulative share": lambda row: wording.number(row["cumulative_share"]),
    }
    if "shap-importance" in tables:
        texts = {"Model": "model", "Input": "input", "Computed": "method"}
        yield listing(tables["shap-importance"], "Shapley values of the inputs", texts, shares, note=note)
    if "shap-stack" in tables:
        yield listing(tables["shap-stack"], "Shapley values of the stack's learners", {"Learner": "learner"}, shares)
    if "interactions" in tables:
        yield listing(
            tables["interactions"],
            "Interactions between pairs of inputs",
            {"Model": "model", "Input": "input", "With": "with"},
            {
                "Mean |interaction|": lambda row: wording.number(row["mean_abs_interaction"], 3),
                "Friedman's H": lambda row: wording.number(row["friedman_h"]),
            },
            note=note,
        )


def nomogram_listings(results: Results) -> Iterator[ReportTable]:
    if (odds := results.tables.get("odds-ratios")) is not None:
        numbers = {
            "Odds ratio (95% CI)": lambda row: wording.ratio_interval((row["odds_ratio"], row["lower"], row["upper"])),
            "p": wording.row_p,
        }
        note = "For one unit of a measurement, unless the term says otherwise."
        yield listing(odds, "Adjusted odds ratios of the nomogram", {"Term": "term"}, numbers, note=note)
    if (points := results.tables.get("nomogram-points")) is not None:
        yield listing(
            points,
            "Points of the nomogram",
            {"Input": "input", "Value": "value"},
            {"Points": lambda row: wording.number(row["points"], 1)},
            note="Add up the patient's points, and find the total among the risks at the end.",
        )


def _signed(value: float, digits: int) -> str:
    return f"{'-' if value < 0 else '+'} {abs(value):.{digits}g}"


def _setting(text: str) -> str:
    try:
        return f"{float(text):.4g}"
    except ValueError:
        return text
