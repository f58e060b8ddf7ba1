"""What is done to a scan and its region before any filter."""
