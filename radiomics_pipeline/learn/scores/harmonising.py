"""Learning ComBat from the training patients' features and sites."""

import numpy as np

from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.predictor.steps.harmoniser import Harmoniser
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.recipe.steps import CombatSettings
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.stats.combat import fit_combat
from radiomics_pipeline.tables.headers.names import spelling_key

# A fold holds only part of each site, so the recipe's limit is for the whole training set. Any fit needs this many.
_FEWEST_IN_A_FOLD = 3


def check_sites(training: Sample, recipe: Recipe) -> None:
    """Refuse a recipe with ComBat if the sites are unknown, or one of them has too few training patients."""
    if recipe.combat:
        _sites(training, recipe.combat.fewest_patients)


def learn_harmoniser(sample: Sample, settings: CombatSettings, *, exempt: set[str]) -> Harmoniser | None:
    """Learn ComBat for the features that are not `exempt`. Return None if none varies within every site."""
    site, levels, present = _sites(sample, _FEWEST_IN_A_FOLD)
    names = [item.name for item in sample.predictors if item.radiomic and item.name not in exempt]
    if not names:
        return None
    keys, reference = [spelling_key(levels[level]) for level in present], None
    if settings.reference is not None:
        if spelling_key(settings.reference) not in keys:
            known = ", ".join(levels[level] for level in present)
            raise InputError(f'combat.reference is "{settings.reference}". Name one of the training sites: {known}.')
        reference = keys.index(spelling_key(settings.reference))
    x = np.column_stack([sample.values[name] for name in names])
    combat = fit_combat(x, np.searchsorted(present, sample.values[site]), reference=reference)._asdict()
    features = tuple(names[column] for column in combat.pop("columns"))
    patients = settings.fewest_patients if settings.new_sites == "estimate" else None
    fitted = Harmoniser(
        site=site, levels=levels, fitted=present, features=features, new_site_patients=patients, **combat
    )
    return fitted if features else None


def _sites(sample: Sample, fewest: int) -> tuple[str, tuple[str, ...], tuple[int, ...]]:
    """Return the name of the site's input, its levels, and those that these patients have."""
    if sample.site is None:
        raise InputError(
            "The recipe's `combat` needs each patient's site. Name that column with --site.", option="site"
        )
    levels = next(item.levels for item in sample.inputs if item.name == sample.site)
    codes = sample.values[sample.site].astype(int)
    present = tuple(np.unique(codes).tolist())
    for level in present:
        if (patients := len(np.unique(sample.groups[codes == level]))) < fewest:
            raise InputError(
                f'The site "{levels[level]}" has {patients} training patients, and ComBat needs {fewest}. '
                "Merge it with a like site, or leave its patients out."
            )
    return sample.site, levels, present
