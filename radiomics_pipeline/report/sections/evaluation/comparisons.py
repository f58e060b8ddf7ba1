"""One model against another: what radiomics adds, and whether the ensembles differ."""

import math
from collections.abc import Hashable, Iterator
from typing import Any

from radiomics_pipeline.predictor import FINAL, NOMOGRAM
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import Cell, ReportTable, Row, listing
from radiomics_pipeline.report.metric_columns import (
    by_metric,
    difference_columns,
)
from radiomics_pipeline.report.section import Aspect, MethodsStep, Section
from radiomics_pipeline.report.terms import capitalised
from radiomics_pipeline.report.wording import (
    concordance,
    interval,
    row_set,
    terms,
)
from radiomics_pipeline.runtime.phrases import listed
from radiomics_pipeline.study.model_roles import ModelRole
from radiomics_pipeline.study.results import (
    ADDED_VALUE,
    CV,
    CV_SELECTED,
    ENSEMBLES,
    Results,
)

_LEVEL = 0.05
_RIVALS = {
    ModelRole.CLINICAL: "the plain clinical regression",
    ModelRole.CLINICAL_BLEND: "the same model on the clinical variables alone",
    ModelRole.VOLUME: "tumour volume alone",
}


def comparison_listings(results: Results) -> Iterator[ReportTable]:
    """Yield the tables of differences in AUC and of reclassification."""
    words = terms(results)
    texts: dict[str, Cell] = {"Question": lambda row: row["question"].capitalize(), "Models": _pair}
    if (table := results.tables.get("comparisons")) is not None:
        for name in wording.evaluated_sets(results):
            test = "Mean over the folds, with the corrected t-test" if name == CV else capitalised(words.test)
            yield listing(
                table[table["set"] == name],
                f"Differences in {wording.set_name(name)}",
                texts,
                difference_columns(words.concordance),
                note=f"The first model's {words.concordance} less the second's. {test}. Holm's correction is within "
                "each question.",
                secondary=name not in wording.judged(results),
            )
    if (table := results.tables.get("comparisons-uno")) is not None:
        note = "As for Harrell's C-index, on which the verdicts rest, but with each pair weighed for censoring."
        yield listing(
            table, "Differences in Uno's C", {"Set": row_set} | texts, difference_columns("Uno's C"), note=note
        )
    if (table := results.tables.get("reclassification")) is not None:
        named = table.assign(model=table["model"].replace(FINAL, results.predictor.final))
        rows, columns = by_metric(
            results,
            named.assign(set=named["set"].replace(CV_SELECTED, CV)),
            ["set", "model", "against"],
            ["nri", "idi"],
        )
        note = "NRI: net reclassification improvement. IDI: integrated discrimination improvement. Both can reward "
        note += "a miscalibrated model, so read them beside the calibration. Brackets hold 95% confidence intervals."
        yield listing(rows, "Reclassification", {"Set": row_set, "Models": _pair}, columns, note=note, secondary=True)


def _pair(row: Row) -> str:
    return f"{row['model']} against {row['against']}"


def ensemble_verdict(results: Results, name: str) -> list[str]:
    """Return the sentences on whether the ensembles and the best learner differ in the set `name`."""
    rows = [row for row in _comparisons(results, name) if row["question"] == ENSEMBLES]
    if not rows:
        return []
    measure = terms(results).concordance
    ensembles = [name for name, model in results.compared.items() if model.is_ensemble]
    rivals = {model for row in rows for model in (row["model"], row["against"])}
    names = {
        model: model if model in ensembles else f"{model} (the best single learner in training)" for model in rivals
    }
    clear = [row for row in rows if row["p_holm"] < _LEVEL]
    if not clear:
        compared = listed(names[model] for model in reversed(results.models) if model in rivals)
        return [f"These patients cannot tell {compared} apart: no difference in {measure} is beyond chance."]
    verdicts = (
        f"{names[row['model']]} is {_verdict(row)} {names[row['against']]} "
        f"by {wording.number(abs(row['auc_difference']), 3)}"
        for row in clear
    )
    sentences = [f"In {measure}, and after Holm's correction, {'; '.join(verdicts)}."]
    if alike := [f"{row['model']} from {row['against']}" for row in rows if row not in clear]:
        sentences.append(f"These patients cannot tell {', nor '.join(alike)}.")
    return sentences


def against_volume(results: Results) -> Iterator[str]:
    """Yield a plain sentence on the models that no judged set shows to beat the tumour's volume.

    Volume is the usual rival of a survival or staging model. A binary report has only the figures of each comparison.
    """
    if results.predictor.outcome.kind == "binary":
        return
    rows = [row for name in wording.judged(results) for row in _comparisons(results, name)]
    rows = [row for row in rows if row["against"] in results.models_with(ModelRole.VOLUME)]
    names = {results.predictor.final: "the final model"}
    names |= {
        model: f"the {model}"
        for model in results.models_with(ModelRole.NOMOGRAM, ModelRole.RAD_SCORE)
        if model not in names
    }
    level = {row["model"] for row in rows} - {row["model"] for row in rows if _verdict(row) == "better than"}
    if (subjects := [name for model, name in names.items() if model in level])[1:]:
        yield f"Neither {' nor '.join(subjects)} beats tumour volume alone beyond chance."
    elif subjects:
        yield f"{capitalised(subjects[0])} does not beat tumour volume alone beyond chance."


def _verdicts(results: Results, name: str) -> list[str]:
    return [*_added_value(results, name), *ensemble_verdict(results, name)]


def _added_value(results: Results, name: str) -> list[str]:
    """The final model, then the nomogram, against the simple models."""
    final, measure, sentences = results.predictor.final, terms(results).concordance, []
    asked = [row for row in _comparisons(results, name) if row["question"] == ADDED_VALUE]
    for model in dict.fromkeys([final, NOMOGRAM if NOMOGRAM in results.compared else final]):
        subject = "the nomogram" if model == NOMOGRAM else "the final model"
        described, inputs = results.compared[model], results.predictor.model(model).input_names
        radiomic = (
            any(item.radiomic for item in results.predictor.sources(inputs)) and described.role is not ModelRole.VOLUME
        )
        if model != final and (auc := interval(concordance(results, model, name))) != wording.UNDEFINED:
            sentences.append(f"The nomogram, which is not the final model, has {measure} {auc}.")
        if "rad-score" in results.tables and not radiomic:
            sentences.append(f"{subject.capitalize()} holds no rad-score: in training, it did not add enough.")
        for row in asked:
            rival_role, same_method = results.compared[row["against"]].role, row["against"] == described.comparator
            # Without a rad-score, the nomogram is the clinical model.
            identical = model == NOMOGRAM and same_method and not radiomic
            if row["model"] != model or rival_role not in _RIVALS or identical or math.isnan(row["lower"]):
                continue
            alike = radiomic and same_method
            rival = "the clinical variables alone" if alike and model == NOMOGRAM else _RIVALS[rival_role]
            if radiomic and not alike and rival_role is not ModelRole.VOLUME:
                rival += ", from which it differs in method as well as by radiomics"
            sentences.append(
                f"{f'With radiomics, {subject}' if alike else subject.capitalize()} is {_verdict(row)} {rival}: "
                f"difference in {measure} {wording.row_interval(row, 'auc_difference', 3)}, "
                f"{wording.p_statement(row['p'])}; after Holm's correction, {wording.p_statement(row['p_holm'])}."
            )
    return sentences


def _comparisons(results: Results, name: str) -> list[dict[Hashable, Any]]:
    if (table := results.tables.get("comparisons")) is None:
        return []
    return table[(table["set"] == name) & table["p_holm"].notna()].to_dict("records")


def _verdict(row: Row) -> str:
    if row["p_holm"] < _LEVEL:
        return "better than" if row["auc_difference"] > 0 else "worse than"
    return "not clearly different from"


def _methods(results: Results) -> Iterator[str]:
    if len(results.tables.get("comparisons", ())):
        words, sets = terms(results), set(results.tables["comparisons"]["set"])
        tests = [f"{words.paired_test} in held-out patients"] if sets - {CV} else []
        tests += ["the corrected resampled t-test in cross-validation"] if CV in sets else []
        yield (
            f"{words.concordances} were compared by {' and by '.join(tests)}, with Holm's correction, in which any "
            "models with identical risks counted as one."
        )


SECTION = Section(
    "comparisons",
    "Comparisons",
    blocks=[comparison_listings],
    verdicts={Aspect.COMPARISON: _verdicts},
    methods={MethodsStep.EVALUATION: _methods},
)
