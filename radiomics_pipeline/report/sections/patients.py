"""The patients: their flow, sets, number, scanners and baseline values, and how their columns were read."""

from collections.abc import Iterator

from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import MOST_MAIN_ROWS, ReportTable, listing
from radiomics_pipeline.report.section import Concern, MethodsStep, Section
from radiomics_pipeline.report.sections.paper.flow import flow_charts
from radiomics_pipeline.runtime.phrases import counted, listed
from radiomics_pipeline.study.results import CV, Results

# The usual minimum of events, and of non-events, for a precise validation (Collins, Ogundimu and Altman, 2016).
ENOUGH_EVENTS = 100

_FACTS = {
    "maker": "Maker",
    "model": "Model",
    "kvp": "Tube voltage (kVp)",
    "kernel": "Kernel",
    "slice_thickness": "Slice thickness (mm)",
}
_TESTS = {
    "Chi-square": "the chi-square test",
    "Fisher": "Fisher's exact test",
    "Fisher, simulated": "Fisher's test with a simulated p value",
    "Kruskal-Wallis": "the Kruskal-Wallis test",
    "Mann-Whitney": "the Mann-Whitney test",
    "Welch's t": "Welch's t-test",
}
_CRITERIA = {
    "shrinkage": "Coefficients need shrinking by at most 10%",
    "optimism": "Nagelkerke's R² is overstated by at most 0.05",
    "overall_risk": "The overall risk is known to within 0.05",
}


def patient_listings(results: Results) -> Iterator[ReportTable]:
    """Yield the tables of the patients' flow, of the sets and of the sample size."""
    if (flow := results.tables.get("flow")) is not None:
        unit = "Rows" if "rows" in results.tables["sets"] else "Patients"
        note = "Any rows between the first and the last are exclusions, each under the first reason that applies."
        yield listing(flow, "From the tables to the analysis", {"Step": "step"}, {unit: "patients"}, note=note)
    yield listing(
        results.tables["sets"],
        "Sets of patients",
        {"Set": wording.row_set},
        {"Patients": "patients", "Events": "events"},
        note=f"An event is {wording.event_name(results.predictor.outcome)}.",
    )
    if (size := results.tables.get("sample-size")) is not None:
        as_one = " The radiomic features count as one parameter, so the true need may be greater."
        yield listing(
            size,
            "Training patients needed, by Riley's criteria",
            {"Criterion": lambda row: _CRITERIA[row["criterion"]]},
            {"Needed": "needed", "Available": "patients"},
            note=f"For {counted(size['parameters'].iloc[0], 'candidate parameter')} and a Cox-Snell R² of "
            f"{size['r_squared'].iloc[0]:.2f}: the final model's in cross-validation, or 15% of the largest possible "
            f"if that is more.{as_one if 'funnel' in results.tables else ''}",
        )


def scanner_listings(results: Results) -> Iterator[ReportTable]:
    """Yield the table of what the scans' files state of their acquisition."""
    if (table := results.tables.get("scanners")) is not None:
        sets = [name for name in results.tables["sets"]["set"] if name in set(table["set"])]
        rows = [
            [_FACTS[str(fact)], str(value), *(str(own.loc[own["set"] == name, "patients"].sum()) for name in sets)]
            for (fact, value), own in table.groupby(["fact", "value"], sort=False)
        ]
        header = ["Setting", "Value", *map(wording.set_heading, sets)]
        note = "Numbers of patients, by what their scans' files state. One whose scans differ counts under each value."
        yield ReportTable("Scanners and protocols", header, rows, 2, note)


def baseline_listings(results: Results) -> Iterator[ReportTable]:
    """Yield the baseline tables, by outcome, by set and by the recipe's column."""
    # Who had the event depends on the length of follow-up, so a paper on survival opens with its sets.
    chief = "set" if results.predictor.outcome.follow_up and "baseline-by-set" in results.tables else "outcome"
    for grouping in ("outcome", "set", "column"):
        if (table := results.tables.get(f"baseline-by-{grouping}")) is not None:
            rows = [
                [variable, *cells, str(missing), test, wording.p_value(p), wording.number(smd)]
                if isinstance(test, str)
                else ["", *cells, "", "", "", ""]
                for variable, *cells, missing, test, p, smd in table.itertuples(index=False)
            ]
            header = ["Variable", "", *table.columns[2:-4], "Missing", "Test", "p", "SMD"]
            note = (
                "All analysed patients. Categories are n (% of those with a value). SD: standard deviation. IQR: "
                "interquartile range. SMD: standardised mean difference. The p values do not allow for their number."
            )
            if grouping == "outcome" and results.predictor.outcome.follow_up:
                note += " These groups ignore how long each patient was followed, so go by the hazard ratios."
            main = grouping == chief and len(rows) <= MOST_MAIN_ROWS
            by = results.trained_by.supplement.baseline_by if grouping == "column" else grouping
            yield ReportTable(f"Baseline characteristics by {by}", header, rows, 2, note, main=main)


def column_listings(results: Results) -> Iterator[ReportTable]:
    """Yield the tables of how the columns were read, and of what could not be derived from them."""
    if (columns := results.tables.get("columns")) is not None:
        texts = {"Column": "column", "Read as": "read_as", "Why": "reason", "Unit": "unit"}
        numbers = {"Missing": "missing", "At a limit": "at_limit"}
        note = "Missing counts the cells without a value. At a limit counts results such as <0.5 or >1000."
        yield listing(columns, "How each column was read", texts, numbers, note=note)
    if (skipped := results.tables.get("skipped")) is not None:
        caption = "Derived columns, subgroups and comparators that were skipped"
        yield listing(skipped, caption, {"Column": "column", "Why": "reason"}, {}, note="The recipe asked for these.")


def _training_cautions(results: Results) -> Iterator[str]:
    if not results.test_sets:
        yield "No patients were held out, and a model chosen on the folds that score it looks a little too good."
    if (size := results.tables.get("sample-size")) is not None and (size["needed"] > size["patients"]).any():
        overfit = (size["needed"] > size["patients"])[size["criterion"] != "overall_risk"].any()
        meaning = "Only the overall level of risk is too uncertain."
        if overfit:
            meaning = "The model may be overfitted."
        elif "funnel" in results.tables:
            meaning = "All radiomic features count as one parameter, so the model may still be overfitted."
        yield (
            f"The training set ({wording.set_size(results, 'train')}) is too small by Riley's criteria, which ask for "
            f"at least {size['needed'].max():,} patients at this event rate with "
            f"{counted(size['parameters'].iloc[0], 'candidate parameter')}. {meaning}"
        )


def _testing_cautions(results: Results) -> Iterator[str]:
    if small := [
        wording.set_name(name) for name in results.test_sets if wording.rarer_count(results, name) < ENOUGH_EVENTS
    ]:
        yield (
            f"There are fewer than {ENOUGH_EVENTS} {wording.terms(results).counted} in {listed(small)}: "
            "go by the intervals rather than the single figures."
        )
    if left_out := len(results.tables.get("left-out", ())):
        yield f"The analysis leaves out {counted(left_out, 'patient')}; tables/left-out.csv says why."
    if results.split_at_random:
        yield "The test patients were drawn at random from one cohort: the model may do worse elsewhere."
    elif results.test_sets and CV in wording.evaluated_sets(results):
        yield (
            "Unless the test patients come from another hospital or period, this is internal validation, and the model "
            "may do worse elsewhere."
        )


def _methods(results: Results) -> Iterator[str]:
    sets = results.tables["sets"]
    sizes = listed(f"{wording.set_name(name)} ({wording.set_size(results, name)})" for name in sets["set"])
    data = "Synthetic data" if results.synthetic else "Data"
    yield f"{data} of {counted(sets['patients'].sum(), 'patient')} were analysed, in {sizes}."
    if levels := results.predictor.outcome.levels:
        yield f"The outcome was {results.predictor.outcome.name}, with the ordered levels {' < '.join(levels)}."
    else:
        yield f"The event was {wording.event_name(results.predictor.outcome)}."
    if results.recipe is not None and results.test_sets:
        drawn = "drawn at random, stratified by outcome"
        yield f"The sets were {drawn if results.split_at_random else 'given by a column of the tables'}."
    if "rows" in sets:
        yield "A patient's rows stayed together in every split, and intervals allowed for their clustering."
    if results.predictor.average_repeats:
        yield "Any repeated results of a patient were averaged."
    if left_out := len(results.tables.get("left-out", ())):
        unit = "row" if "rows" in sets else "patient"
        yield f"We left out another {counted(left_out, unit)}, for the reasons in the flow diagram."
    tables = [table for name, table in results.tables.items() if name.startswith("baseline-by-")]
    if tests := sorted({test for table in tables for test in table["test"].dropna() if test}):
        yield f"Baseline characteristics were compared by {listed(_TESTS.get(test, test) for test in tests)}."
    if (size := results.tables.get("sample-size")) is not None:
        yield f"Riley's criteria, applied after the analysis, ask for {size['needed'].max():,} training patients."


SECTION = Section(
    "patients",
    "Patients",
    charts=[flow_charts],
    blocks=[patient_listings, scanner_listings, baseline_listings, column_listings],
    cautions={Concern.TRAINING: _training_cautions, Concern.TESTING: _testing_cautions},
    methods={MethodsStep.DATA: _methods},
)
