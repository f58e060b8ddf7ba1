"""How patients are split, and how models are judged."""

from radiomics_pipeline.recipe.settings import Count, Folds, Settings, Share


class Design(Settings):
    test_share: Share = 0.3
    validation_share: Share | None = None
    folds: Folds = 5
    repeats: Count = 1  # of the cross-validation
    split_seeds: tuple[int, ...] = ()  # the whole study is repeated on a split from each


class Subgroup(Settings):
    column: str
    values: tuple[str, ...]
    against_all_controls: bool = False  # the column describes cases only, as a stage does


class Evaluation(Settings):
    cutoff: str = "youden"
    bootstraps: Count = 1000
    comparators: tuple[str, ...] = ()  # columns that the final model is compared with, each on its own
    subgroups: dict[str, Subgroup] = {}  # noqa: RUF012
