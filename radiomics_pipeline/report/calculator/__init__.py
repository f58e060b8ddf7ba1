"""The offline calculator: one page, whose script is the twin of the saved model."""
