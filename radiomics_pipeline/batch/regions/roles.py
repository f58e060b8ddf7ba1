"""The regions that --change and --body-composition name, settled against those that there are."""

from collections.abc import Iterable, Mapping, Sequence

from radiomics_pipeline.recipe.protocol import Protocol
from radiomics_pipeline.recipe.regions import Tissue
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.phrases import listed
from radiomics_pipeline.tables.headers.names import spelling_key


def read_tissues(texts: Sequence[str]) -> dict[str, Tissue]:
    """By region, what --body-composition says: REGION, REGION=LOW:HIGH or REGION=all."""
    tissues: dict[str, Tissue] = {}
    for text in texts:
        region, stated, limits = (part.strip() for part in text.partition("="))
        try:
            hu_range = None if limits.casefold() == "all" else limits.replace("−", "-").split(":")
            tissue = Tissue.model_validate({"hu_range": hu_range}) if stated else Tissue.named(region)
        except ValueError:
            raise InputError(
                f'--body-composition cannot understand "{text}". Give a Region alone, with its lowest and highest HU '
                f"as in {region}=-150:-50, or as {region}=all.",
                option="body_composition",
            ) from None
        region = next((known for known in tissues if spelling_key(known) == spelling_key(region)), region)
        if tissues.setdefault(region, tissue) != tissue:
            raise InputError(f"--body-composition gives {region} two ranges. Keep one.", option="body_composition")
    return tissues


def tissue_notes(protocol: Protocol) -> list[str]:
    """A sentence on what is counted in each region of body composition, as its name may have decided that."""
    return [
        f"The body composition of {region} counts {tissue}." for region, tissue in protocol.body_composition.items()
    ]


def with_roles(
    protocol: Protocol, changes: Iterable[tuple[str, str]], tissues: Iterable[tuple[str, Tissue]]
) -> Protocol:
    """The protocol with these changes and tissues, spelt as its regions are. Of two tissues, the later holds."""
    spelt = {spelling_key(region): region for region in protocol.regions}

    def known(name: str, option: str) -> str:
        if spelling_key(name) in spelt:
            return spelt[spelling_key(name)]
        remedy = (
            f"The regions are: {', '.join(protocol.regions)}."
            if spelt
            else "No regions are named. Give the manifest a column Region, and each patient a row for each region."
        )
        finding = f'--{option.replace("_", "-")} names "{name}", which is not a Region.'
        raise InputError(f"{finding} {remedy}", option=option)

    body = {known(region, "body_composition"): tissue for region, tissue in tissues}
    pairs = tuple(dict.fromkeys((known(first, "change"), known(second, "change")) for first, second in changes))
    for first, second in pairs:
        if first == second:
            finding = f'--change names "{first}" twice. Give two different regions of: {", ".join(protocol.regions)}.'
            raise InputError(finding, option="change")
        if plain := [region for region in (first, second) if region in body]:
            raise InputError(
                f"--change compares features, and --body-composition gives {listed(plain)} none. Leave that change "
                "out; a recipe can derive the ratio of two areas.",
                option="change",
            )
    ordered = {region: body[region] for region in protocol.regions if region in body}
    return protocol.model_copy(update={"changes": pairs, "body_composition": ordered})


def check_same_roles(recorded: Mapping[str, Protocol], wanted: Protocol, whose: str) -> None:
    """Refuse a table that holds a region, but counted other voxels in it or lacks a change of it."""
    for name, theirs in recorded.items():
        own = {spelling_key(region): theirs.body_composition.get(region) for region in theirs.regions}
        for region in wanted.regions:
            tissue = wanted.body_composition.get(region)
            if (found := own.get(spelling_key(region), tissue)) != tissue:
                option = f"with --body-composition {region}={_limits(tissue)}" if tissue else "without that option"
                raise InputError(
                    f"{name} measured {region} as {_treatment(found)}, but {whose} needs it as {_treatment(tissue)}. "
                    f"Give the manifest instead, or extract again {option}."
                )
        changes = [list(map(spelling_key, pair)) for pair in theirs.changes]
        for pair in wanted.changes:
            if set(keys := list(map(spelling_key, pair))) <= own.keys() and keys not in changes:
                raise InputError(
                    f"{name} lacks the change from {pair[0]} to {pair[1]}, which {whose} needs. Give the manifest "
                    f"instead, or extract again with --change {pair[0]} {pair[1]}."
                )


def require_paired(protocol: Protocol, regions_by_table: Sequence[Sequence[str]]) -> None:
    """A change is taken within one table, so one of them must have both of its regions."""
    held = [set(map(spelling_key, regions)) for regions in regions_by_table if regions]
    for pair in protocol.changes if held else ():
        if not any(set(map(spelling_key, pair)) <= regions for regions in held):
            raise InputError(
                f"No table holds both {pair[0]} and {pair[1]}, whose change is needed. Put their rows in one manifest."
            )


def _treatment(tissue: Tissue | None) -> str:
    return f"body composition in {tissue}" if tissue else "a tumour"


def _limits(tissue: Tissue) -> str:
    return "{:g}:{:g}".format(*tissue.hu_range) if tissue.hu_range else "all"
