"""Where voxels lie in the patient, and how a region moves from one grid to another."""
