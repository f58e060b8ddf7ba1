"""The figures and tables that only some recipes give rise to."""
