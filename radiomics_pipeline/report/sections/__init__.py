"""One module for each topic of the report, with its tables, figures, verdicts and sentences for the methods."""
