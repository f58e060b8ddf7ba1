"""Statistics of ordered levels, which are numbered from 0."""
