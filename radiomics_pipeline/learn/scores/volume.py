"""Which feature stands for the tumour's size, against which the rad-score is compared."""

from collections.abc import Sequence
from typing import get_args

from radiomics_pipeline.predictor import Input
from radiomics_pipeline.recipe.protocol import RIM_PREFIX, VolumeKind


def tumour_volume(inputs: Sequence[Input]) -> str | None:
    """The name of the first volume among these inputs, if any. A mask's comes before a rim's, voxels before a mesh."""

    def preference(item: Input) -> tuple[bool, int]:
        return f"_{item.region}_".endswith(f"_{RIM_PREFIX}"), get_args(VolumeKind).index(item.volume)

    volumes = [item for item in inputs if item.volume]
    return min(volumes, key=preference).name if volumes else None
