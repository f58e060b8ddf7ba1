"""The figures of Shapley values."""
