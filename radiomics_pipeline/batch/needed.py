"""What a model needs of all that its study measured."""

from collections.abc import Iterable

from radiomics_pipeline.features.sources.registry import feature_origins
from radiomics_pipeline.predictor import Input, Predictor
from radiomics_pipeline.recipe.protocol import Protocol
from radiomics_pipeline.tables.headers.names import is_extracted, spelling_key


def needed_protocol(predictor: Predictor) -> Protocol | None:
    """The model's `scan_protocol`, without each added source, change and rim of which it takes no column.

    So a clinic needs no network, and loses no patient to a rim, that the model does not use.
    """
    protocol = predictor.scan_protocol
    if protocol is None or not (protocol.added_sources or protocol.changes or protocol.named_rims):
        return protocol
    taken = _columns(protocol) & {spelling_key(item.name) for item in predictor.inputs}

    def if_enough(fewer: Protocol, otherwise: Protocol) -> Protocol:
        return fewer if taken <= _columns(fewer) else otherwise

    for name in list(protocol.added_sources):
        sources = {other: own for other, own in protocol.added_sources.items() if other != name}
        protocol = if_enough(protocol.model_copy(update={"added_sources": sources}), protocol)
    for pair in list(protocol.changes):
        changes = tuple(other for other in protocol.changes if other != pair)
        protocol = if_enough(protocol.model_copy(update={"changes": changes}), protocol)
    # A rim stays if its going would rename the columns of the last one.
    for rim in list(protocol.named_rims.values()):
        protocol = if_enough(protocol.with_rims(one for one in protocol.named_rims.values() if one != rim), protocol)
    return protocol


def unmeasured_columns(predictor: Predictor) -> set[str]:
    """The columns of the model's study that a new patient's scans do not give."""
    if predictor.extraction is None or (needed := needed_protocol(predictor)) is None:
        return set()
    return feature_origins(predictor.extraction).keys() - feature_origins(needed).keys()


def given_by_scans(predictor: Predictor, items: Iterable[Input]) -> tuple[list[str], list[str]]:
    """Of these inputs' features, those that a scan gives, and those that only a table can, such as an embedding."""
    names = [item.name for item in items if predictor.is_measured(item)]
    if predictor.extraction is None:
        return [], names
    recorded = _columns(predictor.extraction)
    supplied = [name for name in names if not is_extracted(name) and spelling_key(name) not in recorded]
    return [name for name in names if name not in supplied], supplied


def _columns(protocol: Protocol) -> set[str]:
    return set(map(spelling_key, feature_origins(protocol)))
