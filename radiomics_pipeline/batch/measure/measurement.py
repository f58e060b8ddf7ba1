"""What a worker brings back for one mask."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

CUT_RIM = "The scan's edge cuts off {:.1%} of the rim."


@dataclass(frozen=True, slots=True)
class Fit:
    """How well an outline agrees with the image."""

    edge: float  # the step across the boundary as a share of the largest step nearby, averaged all round: 1 at best
    scatter: float  # how much the distance to that largest step varies, in voxels
    filled: float  # the share of the region that stands out from its surroundings
    contrast: float  # from 0 to 1, where the inside differs clearly from the outside all round
    shifted_contrast: float  # the most that shifting the outline gives
    shift: float  # the length of that shift, in mm
    cut: float  # from 0 to 1, where the region ends at its widest and the next layer looks the same
    cut_face: int  # which end: the low and the high one of z, then of y, then of x


@dataclass(frozen=True, slots=True)
class Sheet:
    """Square tiles in rows, as one picture."""

    jpeg: bytes
    outline: str  # an SVG path, in the picture's pixels
    side: int  # of a tile, in pixels
    columns: int
    rows: int


@dataclass(frozen=True, slots=True)
class SecondOutline:
    """Mask2, to lay over the sheets of Mask."""

    dice: float
    structure: str | None
    planes: str  # an SVG path
    slices: str


@dataclass(frozen=True, slots=True)
class DrawnPart:
    """A rim, a habitat or the like, to lay over the planes of its layer."""

    title: str
    outline: str  # an SVG path
    millilitres: float


@dataclass(frozen=True, slots=True)
class Layer:
    """One addition to the whole mask, on three planes of its own."""

    kind: str  # "rims", or the name of an added source
    planes: Sheet  # with the mask's outline
    parts: list[DrawnPart]


@dataclass(frozen=True, slots=True)
class Preview:
    """For the quality page. The figures are those of the scan's own voxels, before any resampling."""

    millilitres: float
    mean: float
    spacing: list[float]  # x, y, z in mm
    components: int
    grey_levels: int | None
    notes: list[str]  # what was done to align the mask
    structure: str | None
    series: str | None
    fit: Fit | None
    window: str
    width: float  # of each plane's tile, in mm
    anatomical: bool  # whether the axes are known to run left, posterior, superior
    planes: Sheet  # axial, coronal, sagittal
    slices: Sheet  # from the head down
    slice_numbers: list[int]  # of those tiles; the region's lowest slice is 1
    slice_count: int  # that the region spans
    second: SecondOutline | None = None
    rim_beyond_scan: float = 0  # the share of the rim that the scan does not cover
    scanner: dict[str, str | float | None] = field(default_factory=dict)  # the fields of its `Scanner`
    layers: list[Layer] = field(default_factory=list)
    tumour: bool = True  # False for a mask of body composition

    @property
    def picture(self) -> bytes:
        """A JPEG of the largest slice with its outline. Only patients' sheets need it, so it is drawn on demand."""
        from radiomics_pipeline.batch.measure.thumbnail import draw_thumbnail

        return draw_thumbnail(self.planes.jpeg, self.planes.outline, self.planes.side)


@dataclass(frozen=True)
class Measurement:
    """One mask's features, and what the quality page shows of it."""

    values: NDArray[np.float64]  # in the order of the sources' columns: the mask's, then any rim's
    preview: Preview | SecondOutline  # of Mask, or of Mask2
    perturbed: NDArray[np.float64]  # [perturbations, values]


Outcome = Measurement | str  # or why there is none
