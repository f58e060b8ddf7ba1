"""Files to a volume and its regions, on one grid."""

from segmentation_io.volume import Region, Volume

__all__ = ["Region", "Volume"]
