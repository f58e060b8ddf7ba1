"""The penalised model that uses every input."""

from radiomics_pipeline.recipe.settings import Folds, Settings


class BlendSettings(Settings):
    folds: Folds = 5
