"""Label maps, contours and frames to a region."""
