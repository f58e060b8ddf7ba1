"""features.qc.html: every mask on its scan, the doubtful ones first, in one file that asks the network for nothing."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

from radiomics_pipeline.batch.extraction import Extraction
from radiomics_pipeline.batch.quality.additions import additions_of
from radiomics_pipeline.batch.quality.doubts import ranked_cards
from radiomics_pipeline.batch.quality.layers import ShownLayer, shown_layer
from radiomics_pipeline.batch.quality.review import Card, edges_are_faint
from radiomics_pipeline.recipe.regions import BodyMeasure
from radiomics_pipeline.runtime.templates import templates_of

_PACKAGE = "radiomics_pipeline.batch.quality"


def write_quality_page(
    extraction: Extraction,
    problems: Sequence[tuple[str, str]],
    path: Path,
    withheld: Mapping[str, str] | None = None,
) -> None:
    """`problems` are IDs with their reasons. That of a patient who was measured cost only the second reading.

    `withheld` gives, by ID, why a model gave a measured patient no risk. Those patients come first.
    """
    templates = templates_of(_PACKAGE)
    templates.filters["figure"] = lambda value: f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    templates.filters["patients"] = lambda count: f"{count:,} patient{'' if count == 1 else 's'}"
    regions = list(dict.fromkeys(region for _, region in extraction.previews))
    cards = ranked_cards(extraction)
    for card in cards:
        if withheld and card.id in withheld:
            card.flags.append(f"Risk not estimated: {withheld[card.id]}")
            card.doubt = np.inf
    protocol = extraction.protocol
    measured = set(extraction.features.index)
    notes = dict.fromkeys(note for card in cards for note in card.preview.notes)
    script = files(_PACKAGE).joinpath("page.js").read_text(encoding="utf-8")

    def values_of(card: Card) -> pd.Series:
        return cast("pd.Series", extraction.features.loc[card.id])

    def layers_of(card: Card) -> list[ShownLayer]:
        prefix = f"{card.region}_" if card.region else ""
        return [shown_layer(one, values_of(card), prefix, protocol) for one in card.preview.layers]

    def body_figures(card: Card) -> list[tuple[BodyMeasure, float]]:
        columns = protocol.body_columns.items() if protocol else ()
        return [(one, values_of(card)[name]) for name, (of, one) in columns if of == card.region]

    page = templates.get_template("page.html").stream(
        urgent=[card for card in cards if card.urgent],
        others=[card for card in cards if not card.urgent],
        measured=len(measured),
        failed=[(case, reason) for case, reason in problems if case not in measured],
        read_once=[(case, reason) for case, reason in problems if case in measured],
        read_twice=any(card.preview.second for card in cards),
        faint=[region for region in regions if edges_are_faint([card for card in cards if card.region == region])],
        # What was done to every case is said once.
        common=[note for note in notes if all(note in card.preview.notes for card in cards)],
        additions=additions_of(protocol, maps=extraction.with_maps) if protocol else [],
        layers_of=layers_of,
        body_figures=body_figures,
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
    page.dump(str(path), encoding="utf-8")
