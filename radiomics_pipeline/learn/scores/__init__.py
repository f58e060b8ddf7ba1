"""From many features to the few scores that models take."""
