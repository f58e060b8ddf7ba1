"""Measures of a region's surface mesh, which is never built."""
