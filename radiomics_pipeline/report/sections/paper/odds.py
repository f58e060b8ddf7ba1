"""The clinical variables: how they were handled, and their odds or hazard ratios alone and together."""

import math
from collections.abc import Iterator
from functools import partial

from radiomics_pipeline.predictor import NOMOGRAM
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import MOST_MAIN_ROWS, ReportTable, Row, listing
from radiomics_pipeline.report.section import MethodsStep, Section
from radiomics_pipeline.report.sections.selections import only_in_folds
from radiomics_pipeline.runtime.phrases import abridged, counted, listed
from radiomics_pipeline.study.analyses.description import ratio_names
from radiomics_pipeline.study.results import Results, Variables

_MOST_NAMED = 8


def odds_listings(results: Results) -> Iterator[ReportTable]:
    """Yield the table of every candidate's odds or hazard ratio, alone and in the nomogram."""
    name, ratio = ratio_names(results.predictor.outcome)
    if (table := results.tables.get(f"{name}-side-by-side")) is None:
        return
    words = wording.terms(results)
    numbers = {
        f"Univariable {words.ratio_initials} (95% CI)": partial(_ratio, ratio, "univariable"),
        "p, univariable": partial(_p, "univariable"),
        f"Multivariable {words.ratio_initials} (95% CI)": partial(_ratio, ratio, "multivariable"),
        "p, multivariable": partial(_p, "multivariable"),
    }
    notes = [
        f"{words.ratio_initials}: {words.ratio} in the training set, for one unit of a measurement unless the term "
        "says otherwise. The multivariable model is the nomogram, and a dash marks a term that a regression does not "
        "have. The intervals and p values allow neither for the selection of variables nor for their number."
    ]
    if results.variables and results.variables.with_gaps:
        notes.append("Missing values were filled, as in the models.")
    if results.variables and not set(table["variable"]) <= set(results.variables.candidates):
        notes.append("A rad-score's ratios are those of its cross-fitted values.")
    if results.firth_corrected or results.nomogram_shrunk:
        notes.append("The multivariable ratios are penalised, as an input separates the outcomes, or nearly so.")
    ordered = results.predictor.outcome.kind == "ordered"
    penalised = "univariable_ridge" if ordered else "univariable_firth"
    if table[penalised].any():
        penalty = "a ridge penalty" if ordered else "Firth's correction"
        notes.append(f"*With {penalty}, as the variable separates the outcomes.")
    if ordered:
        notes.append("A common odds ratio is that of reaching any one level, against staying below it.")
    elif results.firth_corrected or table[penalised].any():
        notes.append("Intervals and p values are Wald's or, with Firth's correction, from the profile likelihood.")
    texts = {"Term": lambda row: f"{row['term']}*" if row[penalised] else row["term"]}
    # With one candidate, the two halves of the table say the same.
    main = table["variable"].nunique() > 1 and len(table) <= MOST_MAIN_ROWS
    caption = f"Univariable and multivariable {words.ratio}s"
    yield listing(table, caption, texts, numbers, note=" ".join(notes), main=main)


def _ratio(ratio: str, kind: str, row: Row) -> str:
    estimate = row[f"{kind}_{ratio}"], row[f"{kind}_lower"], row[f"{kind}_upper"]
    return wording.UNDEFINED if math.isnan(estimate[0]) else wording.ratio_interval(estimate)


def _p(kind: str, row: Row) -> str:
    return wording.p_value(row[f"{kind}_p"])


def named(names: list[str] | tuple[str, ...]) -> str:
    """List some names within a sentence, and count the rest if there are many."""
    return listed(names) if len(names) <= _MOST_NAMED else abridged(names, _MOST_NAMED)


def _methods(results: Results) -> Iterator[str]:
    if (variables := results.variables) is None:
        return
    settings = results.trained_by.clinical
    if variables.mostly_missing:
        yield f"We dropped {named(variables.mostly_missing)}, as over {settings.most_missing:.0%} missing."
    if not variables.candidates:
        return
    derived = f", of which we derived {named(variables.derived)}" if variables.derived else ""
    yield f"The candidates included {counted(len(variables.candidates), 'clinical variable')}{derived}."
    yield _gaps(results, variables)
    if variables.logarithms:
        yield (
            f"We took the logarithm of {named(variables.logarithms)}, for a skewness over "
            f"{settings.log_above_skewness:g}."
        )
    words = wording.terms(results)
    yield f"Each candidate's univariable {words.ratio} came from a {words.regression} on the training set."
    if settings.selection != "bic":
        yield (
            "Univariable, then multivariable, likelihood-ratio tests "
            f"(p < {settings.selection_p:g}) chose the nomogram's clinical variables."
        )
    elif variables.too_many:
        yield (
            f"To keep within {counted(settings.most_inputs, 'input')} and {settings.events_per_coefficient:g} events "
            "per coefficient, the nomogram's clinical variables were chosen by forward steps on the BIC."
        )
    elif only_in_folds(results, NOMOGRAM):
        yield (
            "The events were enough for the nomogram to take every candidate. In cross-validation, a fold with under "
            f"{settings.events_per_coefficient:g} events per coefficient chose among them by forward steps on the BIC."
        )
    else:
        yield "The events were enough for the nomogram to take every candidate, so no stepwise selection was made."
    if variables.stages:
        yield (
            f"In the multivariable regressions, the effect of {named(variables.stages)} was kept monotone, by pooling "
            "any adjacent levels that broke their order."
        )


def _gaps(results: Results, variables: Variables) -> str:
    filled = "the training set's median or commonest level"
    if imputer := results.predictor.imputer:
        filled = f"values from the {imputer.neighbours} nearest training patients (categories: the commonest level)"
    if variables.with_gaps:
        return f"Missing values, which the training set had in {named(variables.with_gaps)}, took {filled}."
    return f"None was missing in the training set; a gap in another patient takes {filled}."


SECTION = Section("$ratios_anchor", "${ratio}s", blocks=[odds_listings], methods={MethodsStep.SELECTION: _methods})
