"""The inputs and settings of the clinical model, the blend and the learners: how many, which, and how often."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import ReportTable, listing
from radiomics_pipeline.report.figures.bars import MOST_BARS, NAME_SIZE, beside_names, funnel_chart
from radiomics_pipeline.report.figures.chart import Chart, add_legend, framed
from radiomics_pipeline.report.figures.style import BLUE, INK, model_line
from radiomics_pipeline.report.section import Concern, MethodsStep, Section
from radiomics_pipeline.report.sections.learner_methods import fitting_sentences, named_learners
from radiomics_pipeline.runtime.phrases import counted, listed
from radiomics_pipeline.study.model_roles import ModelRole
from radiomics_pipeline.study.results import Results


def input_charts(results: Results) -> Iterator[Chart]:
    """Yield the figures of the learners' funnel, the number of inputs, their importance and their selection."""
    tables, synthetic = results.tables, results.synthetic
    if "learner-funnel" in tables:
        title = "The learners' inputs after each step"
        yield funnel_chart("learner-funnel", title, tables["learner-funnel"], "inputs", synthetic=synthetic)
    if "top-k" in tables:
        title = "AUC against the number of top inputs"
        figure, axes = framed(title, synthetic=synthetic, legend_rows=1)
        _draw_top_k(axes, tables["top-k"])
        add_legend(figure)
        yield Chart("top-k", title, figure)
    if "importances" in tables:
        table, final = tables["importances"], results.predictor.final
        model = final if (table["model"] == final).any() else table["model"].iloc[-1]
        own, title = table[table["model"] == model], f"Importance to {model}"
        figure, axes = _bars(title, own["input"], own["relative"], model_line(model)["color"], synthetic)
        axes.set_xlabel("Relative to the largest")
        yield Chart("importances", title, figure)
    if len(table := tables.get("selection-frequency", pd.DataFrame())):
        title = "Selection frequency"
        figure, axes = _bars(title, table["input"], table["share"], BLUE, synthetic)
        axes.set_xlabel("Share of the folds")
        yield Chart("selection-frequency", title, figure)


def input_listings(results: Results) -> Iterator[ReportTable]:
    """Yield the tables of the number of inputs, their importance, their selection and the tuned settings."""
    tables = results.tables
    if "top-k" in tables:
        numbers = {
            "AUC (95% CI)": lambda row: wording.row_interval(row, "auc", 3),
            "Log loss": lambda row: wording.number(row["log_loss"], 3),
        }
        yield listing(
            tables["top-k"],
            "Cross-validated performance by number of inputs",
            {"Inputs": lambda row: f"{row['inputs']} (chosen)" if row["chosen"] else str(row["inputs"])},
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


def _setting(text: str) -> str:
    try:
        return f"{float(text):.4g}"
    except ValueError:
        return text


def _draw_top_k(axes: Axes, table: pd.DataFrame) -> None:
    axes.fill_between(table["inputs"], table["lower"], table["upper"], color=BLUE, alpha=0.15, linewidth=0)
    axes.plot(table["inputs"], table["auc"], "o-", color=BLUE, markersize=3)
    for count in table["inputs"][table["chosen"]]:
        axes.axvline(count, color=INK, linewidth=0.8, linestyle="--", label=f"Chosen by log loss: {count}")
    axes.set(xlabel="Inputs, ranked by SHAP", ylabel="Cross-validated AUC (95% CI)")
    axes.locator_params(axis="x", integer=True)
    axes.locator_params(axis="y", nbins=6, steps=[1, 2, 5, 10])


def _bars(title: str, names: pd.Series, shares: pd.Series, colour: str, synthetic: bool) -> tuple[Figure, Axes]:
    if len(names) > MOST_BARS:
        title += f" (top {MOST_BARS} of {len(names)})"
    figure, axes = beside_names(title, list(names[:MOST_BARS]), synthetic, plot_width=130, least_height=60)
    shown = shares.iloc[:MOST_BARS]
    axes.barh(range(len(shown)), shown, height=0.65, color=colour)
    for row, share in enumerate(shown):
        axes.text(share + 0.02, row, f"{share:.2f}", va="center", size=NAME_SIZE)
    axes.set(xlim=(0, 1.15), xticks=[0, 0.5, 1])
    return figure, axes


def _caution(results: Results) -> Iterator[str]:
    if (table := results.tables.get("selection-frequency")) is not None:
        shares = table["share"][table["selected"].astype(bool)]
        if 2 * (rare := int((shares < 0.5).sum())) > len(shares):
            yield (
                f"Selection is unstable: of {counted(len(shares), 'selected input')}, {rare} came up in under "
                "half of the folds. Read little into which ones were kept."
            )


def _clinical_methods(results: Results) -> Iterator[str]:
    if results.recipe is None:
        return
    recipe, settings = results.trained_by, results.trained_by.clinical
    if derived := [*recipe.derived, *(f"the {extra} set" for extra in recipe.extras)]:
        yield f"Where the tables allowed, further columns were derived: {listed(derived)}."
    if results.models_with(ModelRole.CLINICAL):
        filled = "training medians or commonest levels"
        if settings.imputation == "knn" and recipe.keep_rows:
            filled = f"values from the {settings.neighbours} nearest neighbours (categories: the commonest level)"
        yield f"Clinical variables over {settings.most_missing:.0%} missing were dropped, and gaps took {filled}."
        if settings.log_above_skewness is not None:
            yield f"Non-negative variables with a skewness over {settings.log_above_skewness:g} entered as logarithms."
        if settings.selection == "bic":
            yield (
                f"Where there were over {settings.most_inputs} inputs or under {settings.events_per_coefficient:g} "
                "events per coefficient, the nomogram's variables were chosen by forward steps on the BIC."
            )
        else:
            yield f"Univariable, then multivariable, regression (p < {settings.selection_p:g}) chose the variables."


def _model_methods(results: Results) -> Iterator[str]:
    if results.recipe is not None:
        yield from _blend(results)
        yield from _learners(results)


def _blend(results: Results) -> Iterator[str]:
    if results.models_with(ModelRole.BLEND):
        parts = []
        if results.models_with(ModelRole.CLINICAL):
            parts.append("the usable clinical variables, under a shrinking Student's t prior")
        if "funnel" in results.tables:
            parts.append("the cross-fitted mean of a ridge and a LASSO on the features' ranks")
        yield f"The blend is a logistic regression on {', and on '.join(parts)}."


def _learners(results: Results) -> Iterator[str]:
    learners, selection = results.trained_by.learners, results.trained_by.selection
    if not learners.names:
        return
    steps = {
        "the nomogram's selection": selection.start == "nomogram",
        "leaving out derived columns": selection.start == "measured",
        f"pruning at a correlation of {selection.correlation_limit}": selection.correlation_limit is not None,
        f"L1-penalised logistic regression (C = {selection.l1_c})": selection.l1_c is not None,
        "keeping those above the median mean absolute SHAP value": selection.shap_above_median,
        "ranking by SHAP values": bool(selection.top_k),
    }
    how = [step for step, ran in steps.items() if ran]
    count = counted(results.tables["learner-funnel"]["inputs"].iloc[-1], "input")
    yield f"We fitted {named_learners(learners)} on {count}{f', left after {listed(how)}' if how else ''}."
    yield from fitting_sentences(learners)


SECTION = Section(
    "inputs",
    "Inputs and settings",
    "Selection is repeated in every fold. An input that few folds keep may owe its place to chance.",
    charts=[input_charts],
    blocks=[input_listings],
    cautions={Concern.TRAINING: _caution},
    methods={MethodsStep.SELECTION: _clinical_methods, MethodsStep.MODELS: _model_methods},
)
