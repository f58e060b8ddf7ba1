"""Figures of merit of predictions, with their intervals and tests."""
