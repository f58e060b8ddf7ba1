"""The extractions of several manifests as one, for a quality page of the patients whom they list."""

from collections.abc import Mapping, Sequence

import pandas as pd

from radiomics_pipeline.batch.extraction import Extraction


def merged(extractions: Mapping[int, Extraction], renamed: Sequence[Mapping[str, str]]) -> Extraction:
    """Merge extractions, by their tables' positions. `renamed` gives each table's IDs as the join spells them."""
    problems = {renamed[at][case]: text for at, one in extractions.items() for case, text in one.problems.items()}
    frames = [one.features.rename(index=dict(renamed[at])) for at, one in extractions.items()]
    features = pd.concat(frames).groupby(level=0, sort=False).first()
    found = {
        (renamed[at][case], region): preview
        for at, one in extractions.items()
        for (case, region), preview in one.previews.items()
    }
    regions = list(dict.fromkeys(region for _, region in found))
    whole = [case for case in features.index if all((case, region) in found for region in regions)]
    previews = {(case, region): found[case, region] for case in whole for region in regions}
    protocol = next((one.protocol for one in extractions.values()), None)
    columns = {region: names for one in extractions.values() for region, names in one.columns.items()}
    return Extraction(features.loc[whole], problems, None, {}, previews, [], columns, protocol)
