"""Which of a column's numbers are measurements, and which are codes for unknown."""
