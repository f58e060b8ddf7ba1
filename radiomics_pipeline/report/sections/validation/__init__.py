"""The sections that only the validation of a saved model has."""
