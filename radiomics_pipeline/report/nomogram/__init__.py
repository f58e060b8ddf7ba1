"""The printed nomogram, and the sheet that follows one patient through it."""
