"""What survival and ordered outcomes share: a risk for each of several endpoints, its metrics and its curves."""
