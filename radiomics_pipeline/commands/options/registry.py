"""Each command's options class, by the command's name."""

from radiomics_pipeline.commands.options.applying import PredictOptions, ValidateOptions
from radiomics_pipeline.commands.options.base import Options
from radiomics_pipeline.commands.options.examples import DemoOptions, PresetsOptions
from radiomics_pipeline.commands.options.extracting import ExtractOptions
from radiomics_pipeline.commands.options.serving import WorkbenchOptions
from radiomics_pipeline.commands.options.training import CompareOptions, InspectOptions, TrainOptions

OPTIONS: dict[str, type[Options]] = {
    "demo": DemoOptions,
    "extract": ExtractOptions,
    "inspect": InspectOptions,
    "train": TrainOptions,
    "compare": CompareOptions,
    "predict": PredictOptions,
    "validate": ValidateOptions,
    "presets": PresetsOptions,
    "workbench": WorkbenchOptions,
}
