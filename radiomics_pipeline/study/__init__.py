"""A recipe and a cohort to results."""
