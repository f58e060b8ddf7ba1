"""A volume and a region in, numbers out, under PyRadiomics' names and conventions."""

from typing import TYPE_CHECKING, Any

from radiomics_pipeline.features.names import feature_names
from radiomics_pipeline.features.parameters import Parameters

if TYPE_CHECKING:
    from radiomics_pipeline.features.extraction import extract_features

# Raise this with any change that can move a value: cached features are keyed on it.
ENGINE_VERSION = "1"

__all__ = ["ENGINE_VERSION", "Parameters", "extract_features", "feature_names"]


def __getattr__(name: str) -> Any:
    if name == "extract_features":  # brings in numba and scikit-image
        from radiomics_pipeline.features.extraction import extract_features

        return extract_features
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
