"""Evidence, from the data, that two rows are one patient's."""
