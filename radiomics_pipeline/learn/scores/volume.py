"""Which feature stands for the tumour's size, against which the rad-score is compared."""

import re
from collections.abc import Sequence
from typing import get_args

from radiomics_pipeline.predictor import Input
from radiomics_pipeline.recipe.protocol import VolumeKind
from radiomics_pipeline.recipe.regions import split_rim

# "Volume" alone may be a hospital's or a bleed's, so the name must also say whose it is, or give its unit.
_WHOSE, _UNIT = r"(tumou?r|lesion|gtv)[\W_]*", r"[\W_]*(ml|cc|[cm]m[3³])\W*"
_STATED_VOLUME = re.compile(rf"(?i){_WHOSE}volume({_UNIT})?|volume{_UNIT}")


def tumour_volume(inputs: Sequence[Input]) -> str | None:
    """The name of the first volume among these inputs, if any, voxels before a mesh. A rim's is not the tumour's."""
    volumes = [item for item in inputs if item.volume and not split_rim(item.region)[1]]
    return min(volumes, key=lambda item: get_args(VolumeKind).index(item.volume)).name if volumes else None


def stated_volume(inputs: Sequence[Input]) -> str | None:
    """The name of a clinical column that gives the tumour's volume, such as volume_ml, in a study with features."""
    if not any(item.radiomic for item in inputs):
        return None
    return next((one.name for one in inputs if not one.levels and _STATED_VOLUME.fullmatch(one.name)), None)
