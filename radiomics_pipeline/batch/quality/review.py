"""Which outlines to look at first, and why."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.batch.measure.measurement import Fit, Preview

OUTLIER_SCORE = 3.5  # robust standard deviations from the median, as Iglewicz and Hoaglin advise
FEWEST_TO_COMPARE = 5
FAINT_EDGE = 0.35  # noise alone gives about 0.25
LOW_DICE = 0.5
_URGENT, _UNUSUAL_FIT = 2.75, 2.5
_CUT = 0.6
_CLEAR_CONTRAST, _CLEAR_GAIN = 0.5, 0.25
_LEAST_SHIFT = 3  # mm; readers differ by less
_FEWEST_TO_EXCUSE = 10  # so many faint edges are more likely the lesions' nature than so many mistakes
_TWINS_NAMED = 3
_FACES = ("lower end", "upper end", "front", "back", "right side", "left side")


@dataclass(frozen=True)
class _Check:
    value: Callable[[Preview], float]
    least_spread: float  # a uniform cohort must not make a trifle an outlier
    low: str
    high: str
    of_body: bool = True  # whether it also says something of a mask of fat or muscle


_CHECKS = (
    _Check(lambda p: np.log(p.millilitres), 0.3, "Unusually small", "Unusually large"),
    _Check(lambda p: p.mean, 10, "Unusually low mean", "Unusually high mean"),
    _Check(lambda p: np.log(p.grey_levels or 1), 0.25, "Unusually uniform", "Unusually mixed"),
    _Check(lambda p: np.log(p.components), 0.19, "Unusually few pieces", "In separate pieces", of_body=False),
    _Check(lambda p: np.log(p.spacing[0]), 0.15, "Unusually small pixels", "Unusually large pixels"),
    _Check(lambda p: np.log(p.spacing[2]), 0.35, "Unusually thin slices", "Unusually thick slices"),
)
# Calcium, necrosis, satellites and another protocol give these to sound outlines, so they count for less.
_OFTEN_HARMLESS = {
    *("Unusually high mean", "Unusually uniform", "Unusually mixed", "Unusually few pieces", "In separate pieces"),
    *("Unusually thin slices", "Unusually thick slices"),
}
# Each measure of misfit, with the least spread that it is given.
_MISFITS: tuple[tuple[Callable[[Fit], float], float], ...] = (
    (lambda fit: -fit.edge, 0.08),
    (lambda fit: fit.scatter, 0.2),
    (lambda fit: -fit.filled, 0.08),
    (lambda fit: fit.shifted_contrast - fit.contrast, 0.06),
)


@dataclass(slots=True)
class Card:
    """One patient's outline in one region or phase."""

    id: str
    region: str
    preview: Preview
    flags: list[str] = field(default_factory=list)
    doubt: float = 0  # on the scale of robust standard deviations
    twins: int = 0  # numbers the groups of identical rows

    @property
    def title(self) -> str:
        """The ID, followed by the region if it has a name."""
        return f"{self.id} · {self.region}" if self.region else self.id

    @property
    def urgent(self) -> bool:
        """Whether it is among those to look at first. One mildly unusual figure is not enough."""
        return bool(self.twins or (self.flags and self.doubt > _URGENT))

    def add_doubt(self, score: float, flag: str | None = None) -> None:
        """Doubts add as squares, so that one strong reason outranks several weak ones."""
        self.doubt = math.hypot(self.doubt, score)
        if flag:
            self.flags.append(flag)


def review(previews: Mapping[tuple[str, str], Preview], digests: Sequence[bytes] = ()) -> list[Card]:
    """The outlines of each ID and region, the most doubtful first. Equal `digests` mark identical features."""
    cards = [Card(case, region, preview) for (case, region), preview in previews.items()]
    _flag_twins(cards, digests)
    for region in dict.fromkeys(card.region for card in cards):
        alike = [card for card in cards if card.region == region]
        _flag_misfits(alike)
        _flag_outliers(alike)
    for card in cards:
        if (second := card.preview.second) and second.dice < LOW_DICE:
            card.add_doubt(OUTLIER_SCORE + 10 * (LOW_DICE - second.dice), "The readers disagree")
    return sorted(cards, key=lambda card: (not card.twins, card.twins, not card.urgent, -card.doubt))


def edges_are_faint(cards: Sequence[Card]) -> bool:
    """Whether so many outlines follow little edge that this is said once, and not held against each."""
    edges = [card.preview.fit.edge for card in cards if card.preview.fit]
    return len(edges) >= _FEWEST_TO_EXCUSE and bool(np.median(edges) < FAINT_EDGE + 0.1)


def _flag_twins(cards: Sequence[Card], digests: Sequence[bytes]) -> None:
    groups = defaultdict(list)
    for card, digest in zip(cards, digests, strict=False):
        groups[digest].append(card)
    for number, group in enumerate((group for group in groups.values() if len(group) > 1), 1):
        for card in group:
            named = [other.title for other in group[: _TWINS_NAMED + 1] if other is not card][:_TWINS_NAMED]
            more = len(group) - 1 - len(named)
            card.flags.append(f"Identical to {', '.join(named)}" + (f" and {more} more" if more else ""))
            card.twins = number


def _robust_scores(values: Sequence[float], least_spread: float) -> NDArray[np.float64]:
    """Robust standard deviations from the median; all zero among too few to compare."""
    if len(values) < FEWEST_TO_COMPARE:
        return np.zeros(len(values))
    deviations = np.subtract(values, np.median(values))
    return deviations / max(1.4826 * np.median(np.abs(deviations)), least_spread)


def _flag_misfits(cards: Sequence[Card]) -> None:
    """Judge each outline against the others, and by fixed limits that need no others."""
    judged = [(card, card.preview.fit) for card in cards if card.preview.fit]
    scores = [_robust_scores([value(fit) for _, fit in judged], spread) for value, spread in _MISFITS]
    misfits = np.maximum(scores, 0).sum(axis=0) / math.sqrt(len(_MISFITS))
    excused = edges_are_faint(cards)
    for (card, fit), misfit in zip(judged, misfits, strict=True):
        if fit.shift >= _LEAST_SHIFT and fit.shifted_contrast > max(_CLEAR_CONTRAST, fit.contrast + _CLEAR_GAIN):
            card.add_doubt(max(misfit, OUTLIER_SCORE), f"Would fit the image better {fit.shift:.0f} mm away")
        elif fit.edge < FAINT_EDGE and not excused:
            card.add_doubt(max(misfit, OUTLIER_SCORE), "Follows little or no edge in the image")
        else:
            card.add_doubt(misfit, "Follows the image less well than the others" if misfit > _UNUSUAL_FIT else None)
        face = f"its {_FACES[fit.cut_face]}" if card.preview.anatomical else "one side"
        flag = f"Ends flat at {face}, where like tissue goes on" if fit.cut > _CUT else None
        card.add_doubt(OUTLIER_SCORE * (fit.cut / _CUT) ** 2, flag)


def _flag_outliers(cards: Sequence[Card]) -> None:
    for check in _CHECKS:
        if not (check.of_body or cards[0].preview.tumour):
            continue
        scores = _robust_scores([check.value(card.preview) for card in cards], check.least_spread)
        for card, score in zip(cards, scores, strict=True):
            if abs(score) > OUTLIER_SCORE:
                flag = check.high if score > 0 else check.low
                card.add_doubt(math.log(abs(score)) if flag in _OFTEN_HARMLESS else abs(score), flag)
