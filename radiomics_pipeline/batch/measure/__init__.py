"""One row of a manifest to its features and pictures, from a worker or from the cache."""
