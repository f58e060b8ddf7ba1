"""A cross-validation in words."""


def cross_validation_design(folds: int, repeats: int, source: str | None, seed: int) -> str:
    """Name the design, for a methods text. `source` says where the user's own folds come from.

    >>> cross_validation_design(5, 2, None, 0)
    '2 repeats of stratified 5-fold cross-validation of the training set (seed 0)'
    """
    times = f"{repeats} repeats of " if repeats > 1 else ""
    if source:
        return f"{times}{folds}-fold cross-validation of the training set, whose folds were {source}"
    return f"{times}stratified {folds}-fold cross-validation of the training set (seed {seed})"
