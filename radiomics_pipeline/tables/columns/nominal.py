"""Numbers that name categories, as 1, 2 and 3 do for Lauren's types."""

import re

import numpy as np

from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.tables.headers.names import split_header
from radiomics_pipeline.tables.headers.vocabulary import mentions, says_only, words

_FEWEST_CODES, _MOST_CODES, _FEWEST_ROWS_A_CODE = 3, 12, 3
# A key to the codes, as in "Lauren (1=intestinal, 2=diffuse)".
_KEY = re.compile(r"[(\[（:：].*")


def is_nominal(header: str, values: Floats) -> bool:
    """Tell whether a few whole numbers stand for types or places, which have no order. Two fit a line in any order.

    >>> codes = np.tile([1.0, 2.0, 3.0], 5)
    >>> [is_nominal(header, codes) for header in ("Tumour site", "Metastatic sites", "Histological grade")]
    [True, False, False]
    """
    name = _KEY.sub("", header)
    if not (mentions(name, "named type", "nominal") and says_only(name, "named type", "nominal", "nominal filler")):
        return False
    # A plural, such as "tumour sites", is a count.
    if split_header(header)[1] or words(name)[-1].endswith("s") or mentions(header, "scale"):
        return False
    known = values[~np.isnan(values)]
    count = len(np.unique(known))
    return _FEWEST_CODES <= count <= min(_MOST_CODES, len(known) / _FEWEST_ROWS_A_CODE) and not (known % 1).any()
