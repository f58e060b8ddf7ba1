"""Results to figures, tables and pages. Nothing here fits a model or computes a statistic."""

from radiomics_pipeline.report.writing import write_report

__all__ = ["write_report"]
