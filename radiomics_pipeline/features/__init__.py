"""A volume and a region in, numbers out, under PyRadiomics' names and conventions."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from radiomics_pipeline.features.parameters.checking import Parameters
from radiomics_pipeline.features.parameters.names import feature_names

if TYPE_CHECKING:
    from radiomics_pipeline.features.extraction import extract_features
    from radiomics_pipeline.features.sources.pyradiomics import extract_with_pyradiomics, require_pyradiomics

__all__ = [
    "Parameters",
    "extract_features",
    "extract_with_pyradiomics",
    "feature_names",
    "require_pyradiomics",
]

# These bring in heavy libraries.
_LATE = {
    "extract_features": "extraction",
    "extract_with_pyradiomics": "sources.pyradiomics",
    "require_pyradiomics": "sources.pyradiomics",
}


def __getattr__(name: str) -> Any:
    if name in _LATE:
        return getattr(import_module(f"{__name__}.{_LATE[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
