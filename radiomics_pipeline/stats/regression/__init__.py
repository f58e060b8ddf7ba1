"""Logistic regression: plain, with Firth's correction, shrunken, and with the LASSO."""
