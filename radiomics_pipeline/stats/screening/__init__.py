"""Judging columns before a model is fitted: tests, correlations, agreement and stray values."""
