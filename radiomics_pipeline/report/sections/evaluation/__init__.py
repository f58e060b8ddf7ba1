"""The sections on how well the models did."""
