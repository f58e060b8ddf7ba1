"""What a protocol records of a network and its crops. It holds no path, and may come from a stranger's model file."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from radiomics_pipeline.recipe.settings import Settings

# Only timm's own repositories can be named, so that a received model cannot choose a host or a stranger's files.
HUB_NAME = r"^timm/[A-Za-z0-9_]+([.-][A-Za-z0-9_]+)*$"
WINDOWS = ((-150.0, 250.0), (0.0, 200.0), (-1000.0, 400.0))  # HU: soft tissue, enhancement, and all from gas upwards

Sha256 = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
Share = Annotated[float, Field(gt=0, le=1)]


class DeepSettings(Settings):
    """All that decides a tumour's embedding."""

    network: Annotated[str, Field(pattern=HUB_NAME, max_length=100)] | None  # None if it came from a folder
    architecture: Annotated[str, Field(pattern=r"^[A-Za-z0-9_.-]{1,100}$")]
    weights_sha256: Sha256
    layout_sha256: Sha256  # of the parts of config.json that shape the network
    columns: Annotated[int, Field(ge=1, le=9999)]
    pixels: Annotated[int, Field(ge=8, le=2048)]  # the side of a crop
    windows: tuple[tuple[float, float], ...]  # one for each of the network's channels, as are `mean` and `std`
    mean: tuple[float, ...]
    std: tuple[Annotated[float, Field(gt=0)], ...]
    least_side_mm: Annotated[float, Field(gt=0)] = 64.0
    sections: Annotated[tuple[Share, ...], Field(min_length=1, max_length=100)] = (0.25, 0.5, 0.75)

    @model_validator(mode="after")
    def _check_channels(self) -> Self:
        if not len(self.windows) == len(self.mean) == len(self.std) > 0:
            raise ValueError("each channel needs a window, a mean and a standard deviation")
        if any(low >= high for low, high in self.windows):
            raise ValueError("a window must run from low to high")
        return self
