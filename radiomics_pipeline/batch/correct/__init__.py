"""A study's manifest as a person corrects it. What was found is kept beside it, so corrections outlast a new search."""
