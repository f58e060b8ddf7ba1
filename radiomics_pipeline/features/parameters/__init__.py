"""PyRadiomics' parameters: which are known, which columns they give, and when two sets differ."""
