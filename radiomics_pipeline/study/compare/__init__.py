"""Several recipes on the same patients, split and folds."""
