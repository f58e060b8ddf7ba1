"""Fitted models and whole recipes as scikit-learn takes them."""
