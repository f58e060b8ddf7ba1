"""Follow-up as hospitals keep it: a status, and a time or two dates."""
