"""The sources of features: each turns a volume and a region into named numbers."""
