"""What journals ask for: a reader can recompute the risks, and each table and sentence is true of its run."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from cohorts import feature_names, signal_cohort
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

from radiomics_pipeline import predict, train, validate
from radiomics_pipeline.report.answer import choice
from radiomics_pipeline.report.blocks import ReportTable
from radiomics_pipeline.report.contents import sections
from radiomics_pipeline.report.figures.style import house_style
from radiomics_pipeline.report.section import Concern
from radiomics_pipeline.report.sections.evaluation.performance import apparent_listings, model_glossary
from radiomics_pipeline.report.sections.methods import methods
from radiomics_pipeline.report.sections.paper.checklist import checklists, facts_of, guidelines
from radiomics_pipeline.report.sections.paper.equation import equation_blocks
from radiomics_pipeline.report.sections.paper.flow import flow_charts
from radiomics_pipeline.report.sections.patients import SECTION as PATIENTS
from radiomics_pipeline.report.sections.selections import frequency_charts, frequency_listings, unstable
from radiomics_pipeline.study.result_tables import RESULT_TABLES

QUICK = {"extends": "default", "design": {"folds": 2}, "evaluation": {"bootstraps": 100}}
CEA = "CEA (ng/mL)"
COHORT = signal_cohort(features=4)
CLINICAL = COHORT[["ID", "LN", "Age", "Sex", "cT", CEA]]


def study(table, site=None, **changes):
    return train(table, outcome="LN", recipe=QUICK | changes, site=site, jobs=1)


def text_of(results):
    return " ".join(line for block in methods(results) for line in block.lines)


@pytest.fixture(scope="module")
def mixed():
    return study(COHORT.assign(LN=COHORT["LN"].mask(COHORT.index < 3)))


@pytest.fixture(scope="module")
def clinical():
    return study(CLINICAL)


def awkward(table):
    """New patients with gaps, and with values that are beyond a limit or impossible."""
    table = table.head(60).assign(ID=lambda rows: "new" + rows["ID"], Age=lambda rows: rows["Age"] + 0.5)
    for row, column in enumerate(table.columns.intersection(["Age", "Sex", "cT", CEA, *feature_names(1)])):
        table.loc[row, column] = np.nan
    table.loc[10, CEA] = 5000
    table.loc[11, table.columns.intersection(feature_names(1))] = 9
    return table


def by_hand(tables, model, patient):
    """One patient's risk, by the report's instructions and from its tables alone."""
    values = dict(patient)
    for row in tables["equation-inputs"].itertuples():
        value = (
            np.divide(*map(values.get, row.derived_as.split(" / "))) if pd.notna(row.derived_as) else values[row.input]
        )
        values[row.input] = np.clip(value, row.floor, row.cap) if row.least <= value <= row.most else np.nan
    for row in tables.get("equation-sites", pd.DataFrame()).itertuples():
        if row.site == patient["centre"]:
            values[row.feature] = row.shift + row.scale * values[row.feature]
    for row in tables.get("equation-scores", pd.DataFrame()).to_dict("records"):
        x = row["fill"] if pd.isna(values[row["feature"]]) else values[row["feature"]]
        if pd.notna(limit := row.get("linear_limit")):
            standardised = np.clip((x - row["linear_mean"]) / row["linear_sd"], -limit, limit)
            values[row["score"]] = values.get(row["score"], 0) + row["linear_weight"] * standardised
        if knots := sorted({knot for key, knot in row.items() if key.startswith("knot") and pd.notna(knot)}):
            x = np.interp(x, knots, range(len(knots)))
        values[row["score"]] = values.get(row["score"], 0) + row["weight"] * (x - row["mean"]) / row["sd"]
    total, update = 0, {}
    for row in tables["equation"].query("model == @model").itertuples():
        x = values.get(row.input)
        if row.kind in ("margin", "new_intercept", "new_slope"):
            update[row.kind] = row.weight
        elif row.kind == "level":
            total += row.weight * (row.level == (row.fill_level if pd.isna(x) else x))
        elif row.kind == "intercept":
            total += row.weight
        else:
            x = row.fill if pd.isna(x) else x
            total += row.weight * (np.log(max(x, 0) + row.log_offset) if row.kind == "logarithm" else x)
    if update:
        squeezed = update["margin"] + (1 - 2 * update["margin"]) * expit(total)
        total = update["new_intercept"] + update["new_slope"] * logit(squeezed)
    return expit(total)


def assert_recomputed(results, patients):
    for model in results.predictor.models:
        risks = predict(results.predictor, patients, model="nomogram" if model == "nomogram" else "final")["risk"]
        assert risks.notna().sum() >= len(patients) - 2
        own = np.array([by_hand(results.tables, model, patient) for patient in patients.to_dict("records")])
        np.testing.assert_allclose(own[risks.notna()], risks.dropna(), rtol=1e-9)


def test_the_tables_give_the_risks_of_predict(mixed, clinical):
    assert {"rad_score", CEA, "cT"} <= set(mixed.tables["equation"]["input"])
    assert mixed.tables["equation-scores"]["linear_weight"].notna().any()
    assert_recomputed(mixed, awkward(COHORT))
    assert_recomputed(clinical, awkward(CLINICAL))


@pytest.mark.slow
def test_they_do_so_with_a_score_for_each_region():
    noise = np.random.default_rng(0).normal(size=(len(COHORT), 4))
    table = COHORT.join((COHORT[feature_names(4)] + noise).add_prefix("rim_"))
    results = study(table)
    assert results.tables["equation"].query("model == 'blend'")["input"].str.startswith("dense_score").sum() == 2
    assert "a cross-fitted dense score for each of 2 groups of features" in text_of(results)
    assert_recomputed(results, awkward(table))


@pytest.mark.slow
def test_they_do_so_with_combat_a_ratio_and_a_recalibrated_learner():
    table = COHORT.assign(centre=np.resize(["A", "B"], len(COHORT)))
    table.loc[table["centre"] == "B", feature_names(4)] += 1
    learners = {"use": ["logistic"], "resampling": "weighted"}
    derived = {"CEA by age": {"ratio": [CEA, "Age"]}}
    results = study(table, "centre", combat={}, derived=derived, learners=learners, final="logistic")
    assert "margin" in set(results.tables["equation"]["kind"]) and "equation-sites" in results.tables
    assert_recomputed(results, awkward(table))


def test_the_printed_equation_gives_the_risks_of_predict(clinical):
    patients, final = awkward(CLINICAL), next(equation_blocks(clinical))
    total = np.zeros(len(patients))
    for term, weight, fill, held in ([cell.replace("−", "-") for cell in row] for row in final.rows):
        if term == "Intercept":
            x = 1
        elif ": " in term:
            column, level = term.split(": ")
            x = np.where(patients[column].isna(), float(fill), patients[column] == level)
        elif term.startswith("ln("):
            column, offset = term[3:-1].split(" + ")
            x = patients[column].clip(*map(float, held.split(" to "))).fillna(float(fill[3:].split(" + ")[0]))
            x = np.log(x + float(offset))
        else:
            x = patients[term].clip(*map(float, held.split(" to "))).fillna(float(fill))
        total += float(weight) * np.asarray(x)
    risks = predict(clinical.predictor, patients)["risk"]
    np.testing.assert_allclose(expit(total)[risks.notna()], risks.dropna(), atol=1e-5)


def test_odds_ratios_are_those_of_statsmodels(clinical):
    table = clinical.tables["odds-ratios-side-by-side"]
    trained = CLINICAL[CLINICAL["ID"].isin(clinical.predictions.query("set == 'cv'")["ID"])]
    (offset,) = {coding.log_offset for coding in clinical.predictor.model("nomogram").codings} - {None}
    held = trained[CEA].clip(upper=clinical.predictor.limits.of(CEA)["cap"])
    trained = trained.assign(marker=np.log(held + offset))

    def reference(terms):
        fit = smf.logit(f"LN ~ {terms}", trained).fit(disp=0)
        return np.column_stack([np.exp(fit.params), np.exp(fit.conf_int()), fit.pvalues])[1:]

    def found(kind, variable):
        rows = table[table["variable"] == variable]
        return rows[[f"{kind}_{figure}" for figure in ("odds_ratio", "lower", "upper", "p")]].dropna().to_numpy()

    columns = {"Sex": "Sex", "cT": "cT", "Age": "Age", CEA: "marker"}
    for variable, term in columns.items():
        np.testing.assert_allclose(found("univariable", variable), reference(term), rtol=1e-5)
    # Levels that the nomogram pooled are one category to the reference too.
    weights = clinical.tables["equation"].query("model == 'nomogram' and input == 'cT'").set_index("level")["weight"]
    trained["cT"] = trained["cT"].map(weights.rank(method="dense")).astype("category")
    together = np.vstack([found("multivariable", variable) for variable in columns])
    np.testing.assert_allclose(together, reference(" + ".join(columns.values())), rtol=1e-5)


def test_the_flow_diagram_accounts_for_every_row(mixed):
    validation = validate(mixed.predictor, signal_cohort(1, 80, 4), outcome="LN", jobs=1)
    with house_style(""):
        trained, tested = (
            [text.get_text() for text in next(flow_charts(r)).figure.axes[0].texts] for r in (mixed, validation)
        )
    assert {"200 patients", "Excluded: 3", "No outcome: 3", "197 patients", "Training set", "Test set"} <= set(trained)
    events = mixed.predictions.query("set == 'test' and model == 'final'")["outcome"]
    assert f"{len(events)} patients, {events.sum():.0f} events" in trained
    assert {"80 patients", "External set"} <= set(tested)
    assert answers(validation)["TRIPOD+AI", "12a"] == "Does not apply" and "candidate" not in text_of(validation)


def test_identical_models_are_compared_once_and_never_with_each_other(clinical, mixed):
    table = clinical.tables["comparisons"].query("set == 'test'")
    assert table[["model", "against"]].to_numpy().tolist() == [["blend", "clinical"]]
    assert table["p_holm"].tolist() == table["p"].tolist()
    assert not len(clinical.tables["reclassification"].query("model == 'nomogram'"))
    assert len(mixed.tables["comparisons"].query("set == 'test' and model == 'nomogram' and against == 'clinical'"))


def test_the_methods_claim_only_what_was_done(clinical):
    text = text_of(clinical)
    assert f"We took the logarithm of {CEA}," in text and "no stepwise selection" in text and "BIC" not in text
    assert "The final model is a penalised logistic regression, on 4 inputs" in text and "None was missing" in text
    other = CLINICAL.drop(columns=[CEA, "cT"]).assign(Age=CLINICAL["Age"].mask(CLINICAL.index % 9 == 0))
    text = text_of(study(other, clinical={"most_inputs": 1}))
    assert "logarithm" not in text and "monotone" not in text and "BIC" in text and "had in Age, took" in text


def test_a_clinical_study_never_speaks_of_radiomics(clinical):
    blocks = [block for section in sections(clinical) for block in section.make_blocks(clinical)]
    text = f"{blocks} {choice(clinical)} {clinical.compared}".replace("radiomics-pipeline", "").lower()
    assert [word for word in ("radiomic", "rad-score", "dense score", "clear:", "metrics:") if word in text] == []


def answers(results):
    return {(table.caption.split(",")[0], row[0]): row[2] for table in checklists(results) for row in table.rows}


def test_the_checklists_have_every_item_and_name_only_what_exists(mixed):
    clear, metrics, tripod = ([item.number for item in guideline.items] for guideline in guidelines())
    assert clear == [str(number) for number in range(1, 59)]
    assert sorted(metrics) == sorted([*map(str, range(1, 31)), "C1", "C2", "C3", "C4", "C5"])
    assert len(tripod) == 52 and {int(number.rstrip("abcdefg")) for number in tripod} == set(range(1, 28))
    items = [item for guideline in guidelines() for item in guideline.items]
    assert {fact for item in items for fact in (item.needs, item.only)} <= {"", *RESULT_TABLES, *facts_of(mixed)}
    places = {place for item in items for place in item.where.split() if "." not in place}
    assert places <= {"answer", *(section.id for section in sections(mixed))}


def test_the_checklists_follow_the_run(mixed, clinical):
    found = answers(mixed)
    assert [found["CLEAR", number] for number in ("33", "22", "31")] == ["Yes", "Authors", "Authors"]
    assert found["METRICS", "27"] == "Authors" and found["TRIPOD+AI", "13"] == "Does not apply"
    assert {name for name, _ in answers(clinical)} == {"TRIPOD+AI"}


def test_a_selection_that_only_the_folds_made_is_told_as_such_and_not_called_unstable(clinical):
    results = study(CLINICAL, clinical={"events_per_coefficient": 9})
    shares = results.tables["selections"].set_index("input")
    assert shares["selected"].all() and (shares["share"] < 1).any()
    never = replace(results, tables=results.tables | {"selections": shares.reset_index().assign(share=0.0)})
    assert not list(unstable(never))
    assert "only the folds, with fewer events, chose" in next(frequency_listings(results)).note
    assert "a fold with under 9 events per coefficient chose" in text_of(results)
    assert "no stepwise selection" not in text_of(results) and "a fold with under" not in text_of(clinical)


def test_without_a_selection_the_figure_says_so(clinical):
    with house_style(""):
        (chart,) = frequency_charts(clinical)
    assert chart.name == "selection-frequency" and chart.description == "Inputs taken without selection"


def test_a_cut_figure_of_selections_still_shows_each_kept_input(mixed):
    table = pd.DataFrame({"input": [f"f{k}" for k in range(30)], "share": np.linspace(0.4, 0, 30)})
    table = table.assign(selected=table.index == 29, selection="rad-score", folds=2)
    results = replace(mixed, tables=mixed.tables | {"selections": table})
    with house_style(""):
        names = [label.get_text() for label in next(frequency_charts(results)).figure.axes[0].get_yticklabels()]
    assert names[:3] == ["f29", "f0", "f1"] and "1 of 1 came up in under half" in next(unstable(results))


def test_the_training_sets_own_figures_are_tabulated_as_apparent(mixed):
    own = mixed.tables["apparent-predictions"].query("model == 'blend'")
    (table,) = apparent_listings(mixed)
    assert "apparent, optimistic" in table.caption and not table.main
    assert table.rows[-1][0] == "blend (final)"
    assert table.rows[-1][1].startswith(f"{roc_auc_score(own['outcome'], own['risk']):.3f} (")


def test_every_table_has_a_note_and_twin_models_are_named(mixed, clinical):
    blocks = [block for section in sections(mixed) for block in section.make_blocks(mixed)]
    assert [block.caption for block in blocks if isinstance(block, ReportTable) and not block.note] == []
    assert "the same risks as clinical" in str(next(model_glossary(clinical)))
    assert "the same risks" not in str(next(model_glossary(mixed)))


def test_rileys_criteria_clear_only_a_clinical_model_of_overfitting(mixed, clinical):
    def caution(results):
        size = results.tables["sample-size"].assign(needed=[10, 10, 1000])
        return next(
            PATIENTS.cautions[Concern.TRAINING](replace(results, tables=results.tables | {"sample-size": size}))
        )

    assert "may still be overfitted" in caution(mixed) and "Only the overall level" in caution(clinical)
