"""Tables to a cohort: who is who, and what each column is."""
