"""New patients' tables to a saved model's inputs, such that one bad cell costs one patient."""
