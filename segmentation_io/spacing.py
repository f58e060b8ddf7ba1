"""The one form of a scan's spacing."""

import numpy as np

from segmentation_io.volume import Spacing


def canonical_spacing(spacing: Spacing) -> Spacing:
    """In float32's precision, which is all that NIfTI-1 keeps."""
    z, y, x = np.array(spacing, np.float32).tolist()
    return z, y, x
