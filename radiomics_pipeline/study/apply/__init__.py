"""A saved model on new patients: predicting, validating and recalibrating."""
