"""The report's topics, one in each file."""
