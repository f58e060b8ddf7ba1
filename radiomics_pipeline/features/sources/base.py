"""What every source of features offers."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self

from radiomics_pipeline.recipe.protocol import Origin
from segmentation_io.volume import Region, Spacing, Volume

if TYPE_CHECKING:
    from radiomics_pipeline.features.sources.engine import RadiomicsEngine


class FeatureSource(ABC):
    """Turns a volume and a region into named numbers.

    It is built from the settings that a protocol holds for it, also where nothing will be measured, and is pickled to
    the workers. So building it must be cheap, and heavy libraries are imported only in `measure`.
    """

    in_rims: ClassVar[bool] = True  # whether a mask's rims are measured too
    incidental: ClassVar[tuple[str, ...]] = ()  # the settings that move no value, in which two tables may differ

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.settings = settings

    @classmethod
    def beside(cls, engine: RadiomicsEngine, settings: Mapping[str, Any]) -> Self:
        """The source as a protocol adds it. One that measures parts of a region with the engine keeps that."""
        return cls(settings)

    @abstractmethod
    def columns(self) -> dict[str, Origin]:
        """The features' names in order, each with its origin. The batch adds the region, to both."""

    @abstractmethod
    def margin(self, spacing: Spacing) -> tuple[int, int, int] | None:
        """The voxels [z, y, x] needed around a region's box at this spacing in mm, or None for the whole scan."""

    @abstractmethod
    def fingerprint(self) -> str:
        """A text that changes with whatever can move the values, other than this program's code. It keys the cache."""

    @abstractmethod
    def measure(self, volume: Volume, region: Region) -> dict[str, float]:
        """A value for each of `columns()`, where NaN leaves a cell empty. An InputError fails the case."""

    def check_installed(self) -> None:  # noqa: B027  # most sources need nothing
        """Raise an InputError that says what to install, if this machine cannot measure. It runs before any case."""

    def parts(self, volume: Volume, region: Region) -> dict[str, Region]:
        """By title, the parts of the region that `measure` takes apart, for the quality page to outline."""
        return {}
