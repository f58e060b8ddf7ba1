"""Whole columns: their kind, the outcome, and those that a recipe derives."""
