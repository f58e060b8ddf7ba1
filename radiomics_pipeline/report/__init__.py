"""Results to figures, tables and pages. Nothing here fits a model or computes a statistic."""

from radiomics_pipeline.report.output.writing import write_report

__all__ = ["write_report"]
