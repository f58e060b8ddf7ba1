"""Voxel maps of a manifest's cases, as NIfTI files on the grids of their scans."""
