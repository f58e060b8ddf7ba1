"""A manifest to a feature table. Workers import this package, so it loads nothing by itself."""
