"""The penalised model that uses every input."""

from pydantic import PositiveFloat

from radiomics_pipeline.recipe.settings import Folds, Settings, Share


class BlendSettings(Settings):
    """The penalties and folds of the blend."""

    folds: Folds = 5
    most_missing: Share = 0.3
    ridge: PositiveFloat = 1.0  # the penalty of a feature of average strength, as a multiple of their number
    lasso_z: PositiveFloat = 2.0  # the penalty, in standard errors of a useless feature's pull
