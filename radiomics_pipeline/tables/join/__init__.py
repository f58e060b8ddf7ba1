"""Several tables to one row for each patient."""
