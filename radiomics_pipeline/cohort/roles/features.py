"""Image features that other programs measured, under names that are not PyRadiomics'."""

import re
from collections.abc import Container, Sequence

import numpy as np

from radiomics_pipeline.predictor.origins import EMBEDDING_STEM, LONG_SERIES, habitat_columns, numbered_series
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.recipe.regions import BODY_MEASURES
from radiomics_pipeline.tables.columns.kinds import numbers_in
from radiomics_pipeline.tables.headers.analytes import analyte_of
from radiomics_pipeline.tables.headers.vocabulary import mentions, says_only, words
from radiomics_pipeline.tables.join.joined import Joined

_FEWEST_TAGGED, _FEWEST_FOR_COMPANY = 3, 10
# No questionnaire or panel of tests numbers so many measurements.
_FEWEST_UNTYPED = 100
_MOST_RATINGS = 10
_TYPED_DIGITS = 4
_THICKEST_SLICE_CM = 1.05
# LIFEx and MIRP write their settings beside the features.
_SETTING = re.compile(r"(?:INFO|PARAMS|CHECK)_.*|(?:image|img_data|id)_[a-z_]+")


def outside_features(joined: Joined, columns: Sequence[str], known: Container[str]) -> dict[str, str]:
    """Of these columns, those that hold image features besides the `known` ones, each with the reason."""
    others = [column for column in columns if column not in known]
    numbers = {column: values for column in others if (values := numbers_in(joined, column)) is not None}
    tagged = [column for column in others if len(words(column)) > 1 and says_only(words(column)[0], "feature tag")]
    named = [column for column in others if mentions(column, "feature family")]
    named += tagged if len(tagged) >= _FEWEST_TAGGED else []
    named = [column for column in named if column in numbers and not analyte_of(column)]
    # A radiologist's rating, such as a morphological type from 1 to 4, is no feature unless it stands among them.
    if len(named) < _FEWEST_FOR_COMPANY:
        named = [column for column in named if _is_measured(numbers[column])]
    found = dict.fromkeys(named, "Its name is that of an image feature.")

    found |= {column: "It describes a habitat." for column in habitat_columns(columns) if column not in known}
    for stem, series in numbered_series(others).items():
        # The whole series goes together, with any column that a network leaves at zero or that is named like a test.
        if _is_embedding(stem, [numbers[column] for column in series if column in numbers]):
            found |= dict.fromkeys(series, f"It is one of {len(series):,} numbered columns that a program computed.")

    computed = [column for column in numbers if column not in found and not analyte_of(column)]
    places = [place for place, column in enumerate(columns) if column in found or column in known]
    if len(places) >= _FEWEST_FOR_COMPANY:
        among = set(columns[places[0] : places[-1]])
        for column in set(computed) - set(found):
            like = mentions(column, "feature word")
            if (like or (column in among and not mentions(column, "clinical"))) and _is_computed(numbers[column]):
                found[column] = "A program computed it, and it stands among image features."
            elif column in among and like:
                found[column] = "It is named like the image features among which it stands."
    return found


def is_setting(column: str) -> bool:
    """Whether another program would record how it measured under such a name."""
    return bool(_SETTING.fullmatch(column))


def _is_embedding(stem: str, columns: Sequence[Floats]) -> bool:
    """Rounded values could have been typed, so they need a telling name or a great many columns."""
    varying = [values for values in columns if np.fmax.reduce(values) > np.fmin.reduce(values)]
    if EMBEDDING_STEM.fullmatch(stem):
        return 2 * sum(map(_is_measured, varying)) > len(varying) and (
            bool(stem.strip("fF_")) or len(columns) >= LONG_SERIES or _mostly_computed(varying)
        )
    if len(columns) < LONG_SERIES or mentions(stem, "clinical", "laboratory"):
        return False
    many = len(columns) >= _FEWEST_UNTYPED and 2 * sum(map(_has_fractions, varying)) > len(varying)
    return many or _mostly_computed(varying)


def _mostly_computed(columns: Sequence[Floats]) -> bool:
    return 2 * sum(map(_is_computed, columns)) > len(columns)


def _is_measured(values: Floats) -> bool:
    return _has_fractions(values) or len(np.unique(values[~np.isnan(values)])) > _MOST_RATINGS


def _has_fractions(values: Floats) -> bool:
    return bool((values[~np.isnan(values)] % 1).any())


def _is_computed(values: Floats) -> bool:
    """Whether most values have more significant digits than people type or laboratories print."""
    known = np.abs(values[np.isfinite(values) & (values != 0)])
    scaled = known / 10.0 ** np.floor(np.log10(known) - _TYPED_DIGITS + 1)
    return bool(2 * np.count_nonzero(np.abs(scaled - np.rint(scaled)) > 1e-3) > len(known))


def is_volume_of_a_slice(joined: Joined, column: str) -> bool:
    """Tell whether this is a volume of fat or muscle whose masks, in a tenth of the patients or more, are one slice."""
    area, volume, _ = (measure.ending for measure in BODY_MEASURES)
    partner = column.removesuffix(volume) + area
    if not column.endswith(volume) or partner not in joined.cells:
        return False
    volumes, areas = numbers_in(joined, column), numbers_in(joined, partner)
    if volumes is None or areas is None or len(volumes) != len(areas):
        return False
    thin = volumes <= _THICKEST_SLICE_CM * areas
    return bool(10 * thin.sum() >= np.isfinite(volumes).sum() > 0)
