"""Statistics of times to an event, some of which are censored."""
