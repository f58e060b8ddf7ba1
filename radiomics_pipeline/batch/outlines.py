"""What the features do not tell of each outline: its slices, their spacing, and the contrast phase."""

from collections.abc import Mapping

import pandas as pd

from radiomics_pipeline.batch.measure.measurement import Preview

COLUMNS = ["ID", "region", "slices", "slice_spacing", "phase"]


def outline_table(previews: Mapping[tuple[str, str], Preview]) -> pd.DataFrame:
    """A row for each patient and region, as text. The phase is empty unless a DICOM series' description names one."""
    from radiomics_pipeline.batch.discover.phases import spelt_out_phase  # a study from tables needs no reader

    rows = [
        [case, region, str(seen.slice_count), f"{max(seen.spacing):g}", spelt_out_phase(seen.series or "")]
        for (case, region), seen in previews.items()
        if seen.tumour
    ]
    return pd.DataFrame(rows, columns=COLUMNS, dtype="str")
