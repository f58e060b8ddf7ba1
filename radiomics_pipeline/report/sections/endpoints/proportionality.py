"""The test that each input has one effect at all times, or at all thresholds, as the regression assumes."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import Cell, ReportTable, listing
from radiomics_pipeline.report.section import Concern, MethodsStep, Section
from radiomics_pipeline.runtime.phrases import listed
from radiomics_pipeline.study.paper.proportionality import ALL_INPUTS
from radiomics_pipeline.study.results import Results

_LEVEL = 0.05


class _Assumption(NamedTuple):
    name: str
    test: str
    breach: str  # follows "the effect"
    remedy: str


# By the name of the table of tests.
_ASSUMPTIONS = {
    "proportional-hazards": _Assumption(
        "proportional hazards",
        "Grambsch and Therneau's score test",
        "changes over time",
        "A hazard ratio is then an average over the follow-up, so check the calibration at each horizon.",
    ),
    "proportional-odds": _Assumption(
        "proportional odds",
        "a likelihood-ratio test",
        "differs between the thresholds",
        "A common odds ratio is then an average over them, so check the calibration at each threshold.",
    ),
}


def _tests(results: Results) -> Iterator[tuple[_Assumption, pd.DataFrame]]:
    """A table's last row tests all inputs together."""
    yield from ((assumed, results.tables[name]) for name, assumed in _ASSUMPTIONS.items() if name in results.tables)


def assumption_listings(results: Results) -> Iterator[ReportTable]:
    """Yield the table of the tests."""
    numbers: dict[str, Cell] = {
        "χ²": lambda row: wording.number(row["chi_square"]),
        "Degrees of freedom": "df",
        "p": wording.row_p,
        "Holm's p": lambda row: wording.p_value(row["p_holm"]),
    }
    for assumed, table in _tests(results):
        note = (
            f"By {assumed.test}, for the nomogram in the training set. A small p means that the effect "
            f"{assumed.breach}. A large one in few patients is no proof of the opposite."
        )
        if table["p"].isna().any():
            note += " A dash for χ² marks a test without a result, as when a category has too few patients."
        yield listing(table, f"Test of {assumed.name}", {"Input": "variable"}, numbers, note=note)


def failed_assumptions(results: Results) -> Iterator[str]:
    """Yield a caution if the test of all inputs fails, or that of any one after Holm's correction."""
    for assumed, table in _tests(results):
        overall, failing = table["p"].iloc[-1], table["variable"][table["p_holm"] < _LEVEL]
        if overall < _LEVEL or len(failing):
            whose = listed(failing) if len(failing) else "some input"
            evidence = f"over all inputs, {wording.p_statement(overall)}"
            if not overall < _LEVEL:
                evidence = f"after Holm's correction, {wording.p_statement(table['p_holm'].min())}"
            yield (
                f"The nomogram fails the test of {assumed.name} ({evidence}): the effect of {whose} {assumed.breach}. "
                f"{assumed.remedy}"
            )


def _methods(results: Results) -> Iterator[str]:
    for assumed, table in _tests(results):
        overall = table["p"].iloc[-1]
        found = f" ({wording.p_statement(overall)} over all inputs)"
        if len(untested := table["variable"][table["p"].isna()].replace(ALL_INPUTS, "all inputs together")):
            found = f", which gave no result for {listed(untested)}"
        yield f"The nomogram's assumption of {assumed.name} was checked by {assumed.test}{found}."


SECTION = Section(
    "assumption",
    "The regression's assumption",
    blocks=[assumption_listings],
    cautions={Concern.TRAINING: failed_assumptions},
    methods={MethodsStep.MODELS: _methods},
    kinds=["survival", "ordered"],
)
