"""The recipe's schema."""

from radiomics_pipeline.recipe.derivation import Derivation
from radiomics_pipeline.recipe.schema import Recipe
from radiomics_pipeline.recipe.steps import ClinicalSettings, ColumnType, RadScoreSettings, SelectionSettings

__all__ = ["ClinicalSettings", "ColumnType", "Derivation", "RadScoreSettings", "Recipe", "SelectionSettings"]
