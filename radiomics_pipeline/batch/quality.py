"""features.qc.html: every mask on its scan, the doubtful ones first, in one file that asks the network for nothing."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from xxhash import xxh3_128

from radiomics_pipeline.batch.extraction import Extraction
from radiomics_pipeline.batch.measurement import Preview
from radiomics_pipeline.templates import templates_of

OUTLIER_SCORE = 3.5  # robust standard deviations from the median, as Iglewicz and Hoaglin advise
FEWEST_TO_COMPARE = 5
_TWINS_NAMED = 3


@dataclass(frozen=True)
class _Check:
    value: Callable[[Preview], float]
    least_spread: float  # a uniform cohort must not make a trifle an outlier
    low: str
    high: str


_CHECKS = (
    _Check(lambda p: np.log(p.millilitres), 0.3, "Unusually small", "Unusually large"),
    _Check(lambda p: p.mean, 10, "Unusually low mean", "Unusually high mean"),
    _Check(lambda p: np.log(p.grey_levels or 1), 0.25, "Unusually uniform", "Unusually mixed"),
    _Check(lambda p: np.log(p.components), 0.19, "Unusually few pieces", "In separate pieces"),
    _Check(lambda p: np.log(p.spacing[0]), 0.15, "Unusually small pixels", "Unusually large pixels"),
    _Check(lambda p: np.log(p.spacing[2]), 0.35, "Unusually thin slices", "Unusually thick slices"),
)


@dataclass(slots=True)
class Card:
    id: str
    region: str
    preview: Preview
    flags: list[str] = field(default_factory=list)
    doubt: float = 0
    twins: int = 0  # numbers the groups of identical rows

    @property
    def title(self) -> str:
        return f"{self.id} · {self.region}" if self.region else self.id


def review(extraction: Extraction) -> list[Card]:
    """Identical rows, then outliers from the farthest, then the rest in the manifest's order."""
    cards = [Card(case, region, preview) for (case, region), preview in extraction.previews.items()]
    regions = list(dict.fromkeys(card.region for card in cards))
    values = extraction.features.to_numpy()
    _flag_twins(cards, [xxh3_128(part.tobytes()).digest() for row in values for part in np.split(row, len(regions))])
    for region in regions:
        _flag_outliers([card for card in cards if card.region == region])
    return sorted(cards, key=lambda card: (not card.twins, card.twins, -card.doubt))


def _flag_twins(cards: Sequence[Card], digests: Sequence[bytes]) -> None:
    groups = defaultdict(list)
    for card, digest in zip(cards, digests, strict=True):
        groups[digest].append(card)
    for number, group in enumerate((group for group in groups.values() if len(group) > 1), 1):
        for card in group:
            named = [other.title for other in group[: _TWINS_NAMED + 1] if other is not card][:_TWINS_NAMED]
            more = len(group) - 1 - len(named)
            card.flags.append(f"Identical to {', '.join(named)}" + f" and {more} more" * (more > 0))
            card.twins = number


def _flag_outliers(cards: Sequence[Card]) -> None:
    if len(cards) < FEWEST_TO_COMPARE:
        return
    for check in _CHECKS:
        deviations = np.array([check.value(card.preview) for card in cards])
        deviations -= np.median(deviations)
        scores = deviations / max(1.4826 * np.median(np.abs(deviations)), check.least_spread)
        for card, score in zip(cards, scores, strict=True):
            if abs(score) > OUTLIER_SCORE:
                card.flags.append(check.high if score > 0 else check.low)
                card.doubt += abs(score)


def write_quality_page(extraction: Extraction, failed: Sequence[str], path: Path) -> None:
    """Of the cases that `failed` only the IDs are shown, as a problem may quote a file's name."""
    templates = templates_of("radiomics_pipeline.batch")
    templates.filters["figure"] = lambda value: f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    cards = review(extraction)
    notes = dict.fromkeys(note for card in cards for note in card.preview.notes)
    page = templates.get_template("quality.html").stream(
        flagged=[card for card in cards if card.flags],
        others=[card for card in cards if not card.flags],
        failed=failed,
        patients=len(extraction.features),
        # What was done to every case is said once.
        common=[note for note in notes if all(note in card.preview.notes for card in cards)],
    )
    page.dump(str(path), encoding="utf-8")
