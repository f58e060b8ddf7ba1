"""The figures that explain the models."""

from collections.abc import Iterator

from radiomics_pipeline.report.chart import Chart
from radiomics_pipeline.study.results import Results


def explanation_charts(results: Results) -> Iterator[Chart]:
    yield from ()
