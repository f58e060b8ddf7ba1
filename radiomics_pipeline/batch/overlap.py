"""How far the two readers' outlines of each patient overlap."""

from collections.abc import Mapping

import pandas as pd

from radiomics_pipeline.batch.measure.measurement import Preview

COLUMNS = ["ID", "region", "dice"]


def dice_table(previews: Mapping[tuple[str, str], Preview]) -> pd.DataFrame:
    """A row, as text, for each tumour with a Mask2. The overlap is counted in the scan's own voxels."""
    rows = [
        [case, region, repr(seen.second.dice)]
        for (case, region), seen in previews.items()
        if seen.second and seen.tumour
    ]
    return pd.DataFrame(rows, columns=COLUMNS, dtype="str")
