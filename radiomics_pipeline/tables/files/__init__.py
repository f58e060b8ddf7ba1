"""Files of every kind to a Table."""
