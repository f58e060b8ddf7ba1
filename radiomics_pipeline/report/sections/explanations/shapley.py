"""The section that explains the models: which Shapley plots it shows, and its tables."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from radiomics_pipeline.explain import Explanation
from radiomics_pipeline.predictor import Input, OutcomeLabels
from radiomics_pipeline.report.blocks import Cell, ReportTable, listing
from radiomics_pipeline.report.figures.chart import Chart
from radiomics_pipeline.report.section import MethodsStep, Section
from radiomics_pipeline.report.sections.explanations import captions
from radiomics_pipeline.report.sections.explanations.cohort import (
    bar_plot,
    beeswarm_plot,
    cumulative_plot,
    decision_plot,
    interaction_plot,
    learners_plot,
)
from radiomics_pipeline.report.sections.explanations.frame import MOST_ROWS, Heading, Shown
from radiomics_pipeline.report.sections.explanations.patient import force_plot, waterfall_plot
from radiomics_pipeline.report.wording import input_name, number, set_name, terms
from radiomics_pipeline.runtime.phrases import counted, listed
from radiomics_pipeline.study.model_roles import ComparedModel, ModelRole, models_with
from radiomics_pipeline.study.results import Explanations, Results

# The most extreme patients would be untypical, and the easiest to recognise.
_HIGH_RISK, _LOW_RISK = 0.9, 0.1


def explanation_charts(results: Results) -> Iterator[Chart]:
    """Yield the Shapley and interaction plots of the models that the study explained."""
    if results.explanations:
        charts = _Charts(results.explanations, results.predictor.outcome, synthetic=results.synthetic)
        yield from charts.all(results.predictor.final, results.compared)


def shapley_listings(results: Results) -> Iterator[ReportTable]:
    """Yield the tables of the mean absolute Shapley values and of the interactions."""
    tables, scale = results.tables, terms(results).scale
    note = captions.IMPORTANCE_NOTE.format(scale=scale)
    shares: dict[str, Cell] = {
        "Mean |SHAP|": lambda row: number(row["mean_abs_shap"], 3),
        "Share": lambda row: number(row["share"]),
        "Cumulative share": lambda row: number(row["cumulative_share"]),
    }
    if "shap-importance" in tables:
        texts = {"Model": "model", "Input": "input", "Computed": "method"}
        yield listing(tables["shap-importance"], "Shapley values of the inputs", texts, shares, note=note)
    if "shap-stack" in tables:
        yield listing(
            tables["shap-stack"], "Shapley values of the stack's learners", {"Learner": "learner"}, shares, note=note
        )
    if "shap-without-derived" in tables:
        title = f"Shapley values without the derived columns: {results.predictor.final}"
        yield listing(
            tables["shap-without-derived"], title, {"Input": "input", "Computed": "method"}, shares, note=note
        )
    if "interactions" in tables:
        yield listing(
            tables["interactions"],
            "Interactions between pairs of inputs",
            {"Model": "model", "Input": "input", "With": "with"},
            {
                "Mean |interaction|": lambda row: number(row["mean_abs_interaction"], 3),
                "Friedman's H": lambda row: number(row["friedman_h"]),
            },
            note=captions.INTERACTIONS.format(scale=scale),
        )


class _Charts:
    def __init__(self, explanations: Explanations, outcome: OutcomeLabels, *, synthetic: bool) -> None:
        self._found, self._outcome, self._synthetic = explanations, outcome, synthetic
        self._shown = {
            model: _shown(model, found, [explanations.inputs[name] for name in found.inputs])
            for model, found in explanations.models.items()
        }

    def all(self, final: str, compared: Mapping[str, ComparedModel]) -> Iterator[Chart]:
        stack = next(iter(models_with(compared, ModelRole.STACK)), None)
        if final in self._shown:
            yield from self._of_final(self._shown[final])
        if len(pair := [self._shown[model] for model in self._found.side_by_side]) == 2:
            yield self._beeswarm("shap-side-by-side", pair)
            rivals = [shown for shown in pair if shown.model not in (final, *models_with(compared, ModelRole.NOMOGRAM))]
            yield from (self._decision(f"shap-decision-{shown.model}", shown) for shown in rivals)
        if stack and (learners := self._found.learners):
            if final != stack:
                yield self._beeswarm(f"shap-beeswarm-{stack}", [self._shown[stack]])
            shown = _shown(stack, learners, [Input(name=name) for name in learners.inputs])
            heading = self._heading("Each learner’s part in the stack", [shown])
            yield _chart("shap-stack", heading, bar_plot(heading, shown), captions.STACK)
        if each := [self._shown[name] for name in self._found.each_learner]:
            heading = self._heading("Importance of the inputs to each learner", each)
            marks = captions.LEARNERS.format(scale=each[0].explanation.scale)
            yield _chart("shap-learners", heading, learners_plot(heading, each), marks)
            yield from (self._beeswarm(f"shap-beeswarm-{one.model}", [one]) for one in each if one.model != final)
        if measured := self._found.without_derived:
            inputs = [self._found.inputs[name] for name in measured.inputs]
            both = [
                replace(self._shown[final], model="Derived columns offered"),
                _shown("Not offered", measured, inputs),
            ]
            yield self._beeswarm("shap-without-derived", both, of=f"{final}, with and without the derived columns")
        for model, pairs in self._found.interactions.items():
            shown = self._shown[model]
            note = f"{self._patients(shown)}."
            if len(pairs.inputs) < len(shown.names):
                note += f" The {len(pairs.inputs)} most important of {len(shown.names)} inputs."
            heading = Heading(f"Interactions between inputs: {model}", note, self._synthetic)
            names = [input_name(self._found.inputs[name]) for name in pairs.inputs]
            figure = interaction_plot(heading, pairs, names, shown.explanation.scale)
            yield _chart(
                f"interactions-{model}",
                heading,
                figure,
                captions.INTERACTION_MAPS.format(scale=shown.explanation.scale),
            )

    def _of_final(self, shown: Shown) -> Iterator[Chart]:
        heading = self._heading(f"Importance of the inputs: {shown.model}", [shown])
        yield _chart("shap-bar", heading, bar_plot(heading, shown), captions.BAR)
        yield replace(self._beeswarm("shap-beeswarm", [shown]), main=True)
        if len(shown.names) > 1 and shown.explanation.importance.any():
            yield self._decision("shap-decision", shown)
            heading = self._heading(f"Cumulative importance: {shown.model}", [shown])
            yield _chart("shap-cumulative", heading, cumulative_plot(heading, shown), captions.CUMULATIVE)
        by_risk = np.argsort(shown.explanation.risk, kind="stable")
        for name, plot, place, marks in (
            ("waterfall", waterfall_plot, _HIGH_RISK, captions.WATERFALL),
            ("force", force_plot, _LOW_RISK, captions.FORCE),
        ):
            title = f"What drove one {'higher' if place > 0.5 else 'lower'}-risk prediction: {shown.model}"
            note = f"The patient at the {100 * place:.0f}th percentile of risk in {set_name(self._found.patients)}."
            heading = Heading(title, f"{note} {_method([shown])}", self._synthetic)
            figure = plot(heading, shown, by_risk[round(place * (len(by_risk) - 1))])
            yield _chart(f"shap-{name}", heading, figure, f"{marks} {captions.base(shown.explanation, self._outcome)}")

    def _beeswarm(self, name: str, models: list[Shown], *, of: str = "") -> Chart:
        inputs = len({label for shown in models for label in shown.names})
        more = f" The {MOST_ROWS} most important of {inputs} inputs." if inputs > MOST_ROWS else ""
        title = f"Each input’s effect on each patient: {of or ' and '.join(shown.model for shown in models)}"
        heading = self._heading(title, models, more)
        return _chart(name, heading, beeswarm_plot(heading, models), captions.BEESWARM)

    def _decision(self, name: str, shown: Shown) -> Chart:
        heading = self._heading(f"Paths to the predictions: {shown.model}", [shown])
        return _chart(
            name,
            heading,
            decision_plot(heading, shown),
            f"{captions.DECISION} {captions.base(shown.explanation, self._outcome)}",
        )

    def _heading(self, title: str, models: list[Shown], more: str = "") -> Heading:
        return Heading(title, f"{self._patients(models[0])}. {_method(models)}{more}", self._synthetic)

    def _patients(self, shown: Shown) -> str:
        count, available = len(shown.explanation.shapley), self._found.available
        drawn = f"A random {count} of " if count < available else ""
        return f"{drawn}{counted(available, 'patient')} in {set_name(self._found.patients)}"


def _shown(model: str, explanation: Explanation, inputs: list[Input]) -> Shown:
    names = [input_name(item) for item in inputs]
    unordered = [item.kind == "categorical" and len(item.levels) > 2 for item in inputs]
    return Shown(model, explanation, names, [item.levels for item in inputs], unordered)


def _method(models: list[Shown]) -> str:
    exact = all(shown.explanation.exact for shown in models)
    return "Exact Shapley values." if exact else "Shapley values estimated by sampling."


def _chart(name: str, heading: Heading, figure: Figure, marks: str) -> Chart:
    return Chart(name, heading.title, figure, caption=f"{marks} {heading.note}")


def _methods(results: Results) -> Iterator[str]:
    if found := results.explanations:
        sampled = [name for name, explanation in found.models.items() if not explanation.exact]
        how = f"; those of {listed(sampled)} were estimated by sampling" if sampled else ""
        yield (
            f"Interventional Shapley values, in {terms(results).scale}, explained {listed(list(found.models))} in "
            f"{set_name(found.patients)}, against the centres of groups of training patients{how}."
        )


SECTION = Section(
    "explanations",
    "Explanations",
    "Shapley values share out among the inputs the difference between a patient's $scale and a base: the model's "
    "mean $scale over a summary of the training patients. The base's risk can lie far from the average risk. "
    "The values describe the model, and are no evidence of cause.",
    charts=[explanation_charts],
    blocks=[shapley_listings],
    methods={MethodsStep.EVALUATION: _methods},
)
