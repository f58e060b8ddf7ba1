"""ComBat as fitted: for each site, a shift and a scale of each feature."""

from collections.abc import Collection
from typing import Self

import numpy as np
from pydantic import PositiveInt, model_validator

from radiomics_pipeline.predictor.inputs import Values
from radiomics_pipeline.predictor.record import Array, Floats, Record
from radiomics_pipeline.runtime.errors import InputError


class Harmoniser(Record):
    """Moves each site's features to a common centre and spread.

    `centre` and `spread` have shape [features], and the sites' own have shape [fitted sites, features].
    """

    site: str  # the input that tells the site
    levels: tuple[str, ...]  # the sites' names, by the values of that input
    fitted: tuple[int, ...]  # the levels that training saw: the rows of `site_centres` and `site_spreads`
    features: tuple[str, ...]
    centre: Array
    spread: Array
    site_centres: Array
    site_spreads: Array
    new_site_patients: PositiveInt | None = None  # how many let a new site be estimated; None refuses new sites

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        shape = (len(self.fitted), len(self.features))
        fitting = self.centre.shape == self.spread.shape == shape[1:]
        fitting &= self.site_centres.shape == self.site_spreads.shape == shape
        if not fitting or (self.site_spreads <= 0).any() or not set(self.fitted) <= set(range(len(self.levels))):
            raise ValueError("the harmoniser's arrays do not fit its sites and features")
        return self

    def keeping(self, names: Collection[str]) -> Harmoniser | None:
        """Return the harmoniser of these features alone, or None if it adjusts none of them."""
        kept = [at for at, name in enumerate(self.features) if name in names]
        arrays = {key: getattr(self, key)[..., kept] for key in ("centre", "spread", "site_centres", "site_spreads")}
        return self.model_copy(update={"features": tuple(self.features[at] for at in kept), **arrays}) if kept else None

    def adjust(self, values: Values) -> dict[str, Floats]:
        """Return the harmonised features that are among the values. They are missing for a patient without a site."""
        own = self.keeping(values)
        if own is None:
            return {}
        x, sites = np.column_stack([values[name] for name in own.features]), values[self.site]
        adjusted = np.full(x.shape, np.nan)
        for level in np.unique(sites[~np.isnan(sites)]):
            centre, spread = own._of_site(int(level), x[sites == level])
            adjusted[sites == level] = own.centre + own.spread * (x[sites == level] - centre) / spread
        return dict(zip(own.features, adjusted.T, strict=True))

    def _of_site(self, level: int, x: Floats) -> tuple[Floats, Floats]:
        if level in self.fitted:
            return self.site_centres[self.fitted.index(level)], self.site_spreads[self.fitted.index(level)]
        name = self.levels[level] if level < len(self.levels) else "new"
        unknown = f'ComBat does not know the site "{name}" (column {self.site})'
        if self.new_site_patients is None:
            raise InputError(
                f"{unknown}; it knows {', '.join(self.levels[at] for at in self.fitted)}. Correct the name or, to "
                "harmonise a new site from its own patients, train with `combat: {new_sites: estimate}`."
            )
        if (measured := int((~np.isnan(x)).any(axis=1).sum())) < self.new_site_patients:
            raise InputError(
                f"{unknown}, and {measured} patients are too few to estimate it. Give at least "
                f"{self.new_site_patients} of that site's patients together."
            )
        known = np.ma.masked_invalid(x)
        spread = known.std(axis=0, ddof=1).filled(0)
        varying = spread > 1e-12 * self.spread
        return np.where(varying, known.mean(axis=0).filled(0), self.centre), np.where(varying, spread, self.spread)
