"""The LASSO path and its cross-validation. `path` serves every family, and each family has a file of its own."""

from radiomics_pipeline.stats.regression.lasso.path import (
    LassoCV,
    LassoPath,
    cross_validate_lasso,
    grid_for_residuals,
    lambda_grid,
    lasso_path,
)

__all__ = ["LassoCV", "LassoPath", "cross_validate_lasso", "grid_for_residuals", "lambda_grid", "lasso_path"]
