"""The short report of `compare`."""
