"""The built-in engine as a source of features."""

from dataclasses import replace

from radiomics_pipeline.features.sources.engine import RadiomicsEngine
from segmentation_io.volume import Region, Spacing, Volume


class BuiltinEngine(RadiomicsEngine):
    """PyRadiomics' features from our own kernels, which read only the surroundings of a region."""

    def margin(self, spacing: Spacing) -> tuple[int, int, int] | None:
        """As far as the resampling and the filters see, in voxels [z, y, x]; None if they see the whole scan."""
        return self.parameters.margin(spacing)

    def measure(self, volume: Volume, region: Region) -> dict[str, float]:
        """Finite values of all the features."""
        from radiomics_pipeline.features.extraction import extract_features  # it loads numba

        return extract_features(volume, region, self.parameters)

    def measure_plane(self, volume: Volume, region: Region) -> dict[str, float]:
        """In a 2D image, PyRadiomics leaves LBP2D's values in float64."""
        from radiomics_pipeline.features.extraction import extract_features

        return extract_features(volume, region, replace(self.parameters, as_2d=True))
