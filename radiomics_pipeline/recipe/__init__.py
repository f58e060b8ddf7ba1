"""The recipe's schema."""

from radiomics_pipeline.recipe.derivation import Derivation
from radiomics_pipeline.recipe.schema import ClinicalSettings, ColumnType, RadScoreSettings, Recipe

__all__ = ["ClinicalSettings", "ColumnType", "Derivation", "RadScoreSettings", "Recipe"]
