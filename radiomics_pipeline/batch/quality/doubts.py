"""The quality page's order and reasons, as a table."""

import pandas as pd
from xxhash import xxh3_128

from radiomics_pipeline.batch.extraction import Extraction
from radiomics_pipeline.batch.quality.review import Card, review

COLUMNS = ["ID", "region", "look_first", "reasons"]


def ranked_cards(extraction: Extraction) -> list[Card]:
    """Return a card for each outline that was measured, the most doubtful first."""
    features = extraction.features
    rows, places = (
        features.to_numpy(),
        {region: features.columns.get_indexer(pd.Index(names)) for region, names in extraction.columns.items()},
    )
    digests = [
        xxh3_128(rows[features.index.get_loc(case)][places[region]].tobytes()).digest()
        for case, region in extraction.previews
    ]
    return review(extraction.previews, digests)


def doubt_table(extraction: Extraction) -> pd.DataFrame:
    """Return a row for each outline that was measured, the most doubtful first."""
    rows = [(card.id, card.region, int(card.urgent), "; ".join(card.flags)) for card in ranked_cards(extraction)]
    return pd.DataFrame(rows, columns=COLUMNS)
