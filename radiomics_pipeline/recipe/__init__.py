"""The recipe's schema."""

from radiomics_pipeline.recipe.schema import ClinicalSettings, RadScoreSettings, Recipe

__all__ = ["ClinicalSettings", "RadScoreSettings", "Recipe"]
