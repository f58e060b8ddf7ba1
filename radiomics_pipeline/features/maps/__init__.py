"""Voxel maps: each feature of the small window around every voxel of a region, as PyRadiomics defines them."""
