"""From CT scans, tumour masks and blood tests to a validated prediction model."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from radiomics_pipeline.runtime.errors import Cancelled, InputError

if TYPE_CHECKING:
    from radiomics_pipeline.commands.compare import compare
    from radiomics_pipeline.commands.demo import demo
    from radiomics_pipeline.commands.extract import extract
    from radiomics_pipeline.commands.inspect import inspect
    from radiomics_pipeline.commands.predict import predict
    from radiomics_pipeline.commands.presets import presets
    from radiomics_pipeline.commands.recipe_classifier import RecipeClassifier
    from radiomics_pipeline.commands.train import train
    from radiomics_pipeline.commands.validate import validate
    from radiomics_pipeline.runtime.events import FailedCase, Note, Progress, Stage
    from radiomics_pipeline.runtime.run import Run

__all__ = [
    "Cancelled", "FailedCase", "InputError", "Note", "Progress", "RecipeClassifier", "Run", "Stage",
    "compare", "demo", "extract", "inspect", "predict", "presets", "train", "validate", "workbench",
]  # fmt: skip
_MODULES = {"Run": "runtime.run"} | dict.fromkeys(["FailedCase", "Note", "Progress", "Stage"], "runtime.events")
_MODULES["RecipeClassifier"] = "commands.recipe_classifier"


def __getattr__(name: str) -> Any:
    """Each command loads its libraries when first used, so that none pays for another's."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name == "workbench":  # The package of that name is itself callable.
        return import_module(f"{__name__}.workbench")
    module = _MODULES.get(name, f"commands.{name}")
    return getattr(import_module(f"{__name__}.{module}"), name)


def __dir__() -> list[str]:
    return __all__
