"""The ranks within many subsets of the same rows, from one sort."""

import numpy as np

from radiomics_pipeline.runtime.compiler import compiler


class Presorted:
    """A table's columns, each sorted once. A subset's ranks owe nothing to the other rows."""

    def __init__(self, x: np.ndarray) -> None:
        # Equal values share a code, and the codes of a column rise from 0 with its values.
        self._codes = np.empty(x.T.shape, dtype=np.uint32)
        for codes, column in zip(self._codes, x.T, strict=True):
            order = column.argsort()
            ordered = column[order]
            codes[order] = np.cumsum(np.concatenate([[False], ordered[1:] != ordered[:-1]]))

    def ranks(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Return `ranks(x[rows][:, columns])`. `rows` is a mask, and `columns` holds indices."""
        found = np.empty((len(columns), np.count_nonzero(rows)))
        _count_ranks(self._codes, np.flatnonzero(rows), columns, found)
        return found.T


@compiler(nogil=True)
def _count_ranks(codes: np.ndarray, rows: np.ndarray, columns: np.ndarray, found: np.ndarray) -> None:
    # The count of the rows whose code is lower than each.
    below = np.empty(codes.shape[1] + 1, np.int64)
    for j in range(len(columns)):
        column = codes[columns[j]]
        below.fill(0)
        for row in rows:
            below[column[row] + 1] += 1
        total = 0
        for code in range(len(below)):
            total += below[code]
            below[code] = total
        for i in range(len(rows)):
            code = column[rows[i]]
            found[j, i] = (below[code] + 1 + below[code + 1]) / 2
