"""A table's cells, and their reading as numbers, categories or unknowns."""
