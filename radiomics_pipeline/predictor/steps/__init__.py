"""The fitted steps between a patient's own columns and the inputs of a model."""
