"""The further tables and figures that a recipe can ask for."""

from radiomics_pipeline.recipe.settings import Settings


class Supplement(Settings):
    """The recipe's `supplement` section. Nothing here changes a model."""

    apparent_curves: bool = False  # of every model, and not only of the first six
    mean_roc: bool = False  # over the folds, even if the cross-validation is not repeated
    bootstrap_auc: bool = False  # the final model's AUC in each resample
    baseline_by: str | None = None  # a column whose levels are the groups of a further baseline table
