"""The further analyses of a study. None of them changes its model."""
