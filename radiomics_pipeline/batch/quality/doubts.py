"""The quality page's order and reasons, as a table."""

import numpy as np
import pandas as pd
from xxhash import xxh3_128

from radiomics_pipeline.batch.extraction import Extraction
from radiomics_pipeline.batch.quality.review import Card, review

COLUMNS = ["ID", "region", "look_first", "reasons"]


def ranked_cards(extraction: Extraction) -> list[Card]:
    """Return a card for each outline that was measured, the most doubtful first."""
    regions = {region for _, region in extraction.previews}
    rows = extraction.features.to_numpy()
    digests = [xxh3_128(part.tobytes()).digest() for row in rows for part in np.split(row, len(regions))]
    return review(extraction.previews, digests)


def doubt_table(extraction: Extraction) -> pd.DataFrame:
    """Return a row for each outline that was measured, the most doubtful first."""
    rows = [(card.id, card.region, int(card.urgent), "; ".join(card.flags)) for card in ranked_cards(extraction)]
    return pd.DataFrame(rows, columns=COLUMNS)
