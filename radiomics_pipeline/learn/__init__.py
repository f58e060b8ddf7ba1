"""Estimators that fit a predictor."""
