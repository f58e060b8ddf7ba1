"""The results' tables as the page shows them: every cell is text."""

from dataclasses import dataclass

from radiomics_pipeline.report import wording
from radiomics_pipeline.report.wording import interval
from radiomics_pipeline.study.results import CV, CV_SELECTED, Results

# Features can be far from 0 beside their spread, so a mean needs more digits than a weight.
_WEIGHT_DIGITS, _MEAN_DIGITS = 6, 10
_RISK_METRICS = {
    "auc": ("AUC", 3),
    "average_precision": ("Average precision", 2),
    "brier": ("Brier score", 3),
    "log_loss": ("Log loss", 3),
    "calibration_slope": ("Calibration slope", 2),
    "calibration_intercept": ("Calibration intercept", 2),
}
_CUTOFF_METRICS = {
    "sensitivity": ("Sensitivity (recall)", 2),
    "specificity": ("Specificity", 2),
    "ppv": ("PPV (precision)", 2),
    "npv": ("NPV", 2),
    "accuracy": ("Accuracy", 2),
    "f1": ("F1", 2),
}


@dataclass(frozen=True)
class Listing:
    caption: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1  # the rest hold numbers


def patient_listings(results: Results) -> list[Listing]:
    flow, sets = (results.tables[name].to_dict("records") for name in ("flow", "sets"))
    return [
        Listing(
            "From the tables to the analysis", ["Step", "Patients"], [[r["step"], f"{r['patients']:,}"] for r in flow]
        ),
        Listing(
            "Sets",
            ["Set", "Patients", "Events"],
            [[wording.set_heading(r["set"]), f"{r['patients']:,}", f"{r['events']:,}"] for r in sets],
        ),
    ]


def baseline_listings(results: Results) -> list[Listing]:
    listings = []
    for grouping in ("outcome", "set"):
        if (table := results.tables.get(f"baseline-by-{grouping}")) is not None:
            rows = [
                [variable, *cells, str(missing), test, wording.p_value(p), wording.number(smd)]
                if isinstance(test, str)
                else ["", *cells, "", "", "", ""]
                for variable, *cells, missing, test, p, smd in table.itertuples(index=False)
            ]
            header = ["Variable", "", *table.columns[2:-4], "Missing", "Test", "p", "SMD"]
            listings.append(Listing(f"Baseline characteristics by {grouping}", header, rows, 2))
    return listings


def column_listings(results: Results) -> list[Listing]:
    """How the tables were read, and what could not be derived from them."""
    titles = {
        "columns": ("How each column was read", ["Column", "Read as", "Unit", "Missing", "At a limit"], 3),
        "skipped": ("Derived columns, subgroups and comparators that were skipped", ["Column", "Why"], 2),
    }
    return [
        Listing(caption, header, results.tables[name].astype("string").fillna("").to_numpy().tolist(), texts)
        for name, (caption, header, texts) in titles.items()
        if name in results.tables
    ]


def metric_listings(results: Results, patients: str) -> list[Listing]:
    """A row for each model: first its risks, then its calls at the cut-off."""
    estimates = {row[:3]: row[3:] for row in results.metrics.itertuples(index=False, name=None)}
    heading, in_folds = wording.set_heading(patients), patients == CV
    parts = [
        (f"{heading} ({wording.set_size(results, patients)})", patients, _RISK_METRICS),
        (
            f"{heading}, at each model's cut-off{' *' * in_folds}",
            CV_SELECTED if in_folds else patients,
            _CUTOFF_METRICS,
        ),
    ]
    return [
        Listing(
            caption,
            ["Model", *(title for title, _ in metrics.values())],
            [
                [
                    model + " (final)" * (model == results.predictor.final),
                    *(interval(estimates[model, name, metric], digits) for metric, (_, digits) in metrics.items()),
                ]
                for model in results.models
            ],
        )
        for caption, name, metrics in parts
    ]


def comparison_listings(results: Results) -> list[Listing]:
    table, listings = results.tables["comparisons"], []
    for name in (*results.test_sets, CV):
        rows = [
            [
                row["question"].capitalize(),
                f"{row['model']} against {row['against']}",
                interval((row["auc_difference"], row["lower"], row["upper"]), 3),
                wording.p_value(row["p"]),
                wording.p_value(row["p_holm"]),
            ]
            for row in table[table["set"] == name].to_dict("records")
        ]
        test = "mean over the folds, with the corrected t-test" if name == CV else "DeLong's test"
        header = ["Question", "Models", "Difference in AUC (95% CI)", "p", "Holm's p, within the question"]
        listings.append(Listing(f"Differences in {wording.set_name(name)}: {test}", header, rows, 2))
    return listings


def odds_ratio_listing(results: Results) -> Listing:
    rows = [
        [
            row["term"],
            wording.ratio_interval((row["odds_ratio"], row["lower"], row["upper"])),
            wording.p_value(row["p"]),
        ]
        for row in results.tables["odds-ratios"].to_dict("records")
    ]
    return Listing(
        "Adjusted odds ratios, for one unit of a measurement unless the term says otherwise",
        ["Term", "Odds ratio (95% CI)", "p"],
        rows,
    )


def formula_lines(results: Results) -> list[str]:
    """The rad-score's terms, which add up to the saved model's score."""
    if "rad-score" not in results.tables:
        return []
    return [
        f"{_signed(row['weight'], _WEIGHT_DIGITS)} × ({row['feature']} {_signed(-row['mean'], _MEAN_DIGITS)})"
        f" / {row['sd']:.{_WEIGHT_DIGITS}g}"
        for row in results.tables["rad-score"].to_dict("records")
    ]


def _signed(value: float, digits: int) -> str:
    return f"{'-' if value < 0 else '+'} {abs(value):.{digits}g}"
