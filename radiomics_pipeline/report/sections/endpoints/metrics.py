"""The tables of performance, and their methods, for an outcome with several endpoints."""

from collections.abc import Iterator

from radiomics_pipeline.predictor import FINAL
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import ReportTable, listing
from radiomics_pipeline.report.metric_columns import BRACKETS, by_metric, model_column
from radiomics_pipeline.study.results import Results


def endpoint_listings(results: Results, name: str) -> Iterator[ReportTable]:
    """Yield the tables of the set `name`: each model's ranking, then its risks of each endpoint."""
    own = results.metrics[(results.metrics["model"] != FINAL) & (results.metrics["set"] == name)]
    overall = [metric for metric in ("c_index", "c_index_uno", "calibration_slope") if metric in set(own["metric"])]
    rows, columns = by_metric(results, own, ["model"], overall)
    caption = f"Performance in {wording.set_name(name)} ({wording.set_size(results, name)})"
    yield listing(rows, caption, model_column(results), columns, note=BRACKETS, main=name in wording.judged(results))


def endpoint_measures(results: Results) -> Iterator[str]:
    """Yield the methods' sentences on the measures."""
    yield "We assessed discrimination by the C-index."
