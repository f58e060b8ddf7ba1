"""From the fields of the form Measure to the options of `extract`."""

import re
from itertools import count, takewhile
from math import isfinite
from pathlib import Path
from typing import Any

from radiomics_pipeline.runtime.errors import InputError, at_fault
from radiomics_pipeline.runtime.outputs.single import replacing
from radiomics_pipeline.workbench.scans.features import MAPS
from radiomics_pipeline.workbench.web import Visit

_PATTERNS = {"lbp_2d": "LBP2D", "lbp_3d": "LBP3D"}  # PyRadiomics' image type for each field
_TEXTS = ("preset", "rim", "inner_rim", "rim_range", "largest_slice", "habitats", "deep", "maps", "any_units")
_WIDEST_RIM = 50  # mm


def extraction_options(visit: Visit) -> tuple[dict[str, Any], list[str]]:
    """The options, and the files among them, whose change would put the features out of date."""
    outer, inner = _widths(visit, "rim"), _widths(visit, "inner_rim")
    own_file, network_folder = _path(visit, "params"), _network_folder(visit)
    options: dict[str, Any] = {
        "rim": [*outer, *(-width for width in inner)],
        "rim_range": _rim_range(visit.text("rim_range")),
        "largest_slice": bool(visit.text("largest_slice")),
        "habitats": _habitats(visit.text("habitats")),
        "change": _changes(visit),
        "body_composition": visit.texts("body_composition"),
        "deep": network_folder or visit.text("deep") or None,
        "maps": MAPS if visit.text("maps") else None,
        "any_units": bool(visit.text("any_units")),
    }
    if options["rim_range"] and not outer:
        raise InputError("A range is given for the rim, but no width. Give one, or clear the range.", option="rim")
    patterns = [name for name in _PATTERNS if visit.text(name)]
    if patterns and own_file:
        raise InputError(
            f"Your parameter file settles every filter. Add {_PATTERNS[patterns[0]]} to its image types and clear this "
            "box, or clear the file.",
            option=patterns[0],
        )
    file = _preset_with(visit, [_PATTERNS[name] for name in patterns]) if patterns else own_file
    return options | {"params": file or visit.text("preset")}, [path for path in (file, network_folder) if path]


def typed_choices(visit: Visit) -> dict[str, Any]:
    """The form as it was filled in, to show it so again."""
    texts = {name: visit.text(name) for name in (*_TEXTS, *_PATTERNS, "params")}
    return texts | {"change": _changes(visit), "body_composition": visit.texts("body_composition")}


def _path(visit: Visit, name: str) -> str | None:
    """A chosen file as a command in the study's folder names it, so that it cannot pass for a preset or a network."""
    path, folder = visit.chosen(name, required=False), visit.study.folder
    if path is None:
        return None
    return f"./{path.relative_to(folder).as_posix()}" if path.is_relative_to(folder) else str(path)


def _network_folder(visit: Visit) -> str | None:
    """The network's folder, unless the field holds a name such as timm/resnet18.a1_in1k."""
    text = visit.text("deep")
    is_name = re.fullmatch(r"([\w-]+/)?\w[\w.-]*", text) and not (visit.study.folder / text).exists()
    return None if is_name else _path(visit, "deep")


@at_fault("preset")
def _preset_with(visit: Visit, image_types: list[str]) -> str:
    """Write the chosen preset with more image types as a parameter file of the study, and return its name."""
    import yaml

    from radiomics_pipeline.files import read_settings, shipped

    if (preset := visit.text("preset")) not in shipped("params"):
        raise InputError("Choose a set of features.")
    settings = dict(read_settings(preset, "params"))
    settings["imageType"] = settings["imageType"] | {name: {} for name in image_types}
    name = Path("parameters", "-".join([preset, *image_types]).lower() + ".yaml")
    with replacing(visit.study.folder / name) as scratch:
        scratch.write_text(yaml.safe_dump(settings, sort_keys=False), encoding="utf-8")
    return f"./{name.as_posix()}"


def _widths(visit: Visit, field: str) -> list[float]:
    text, remedy = visit.text(field), "Give widths in mm, such as 3, or 2.5 and 5."
    if doubtful := re.search(r"\d+,\d+", text):
        raise InputError(f'"{doubtful[0]}" could be one width or two. {remedy}', option=field)
    widths = [_number(word, field, remedy) for word in re.sub(r"[,;]|\band\b|mm", " ", text).split()]
    if not all(0 < width <= _WIDEST_RIM for width in widths):
        raise InputError(f"A rim's width must be above 0, and at most {_WIDEST_RIM} mm.", option=field)
    return widths


def _number(text: str, option: str, remedy: str) -> float:
    try:
        if isfinite(number := float(text.replace("\N{MINUS SIGN}", "-"))):
            return number
    except ValueError:
        pass
    raise InputError(f'"{text}" is not a number. {remedy}', option=option)


def _rim_range(text: str) -> list[float] | None:
    remedy = "Give the lowest and the highest value, such as -190 to 300."
    limits = text.replace("to", " ").split()
    if len(limits) not in (0, 2):
        raise InputError(remedy, option="rim_range")
    return [_number(limit, "rim_range", remedy) for limit in limits] or None


def _habitats(text: str) -> int | None:
    from radiomics_pipeline.features.sources.habitats import FEWEST_HABITATS, MOST_HABITATS

    if text and text not in map(str, range(FEWEST_HABITATS, MOST_HABITATS + 1)):
        remedy = f"Give a whole number from {FEWEST_HABITATS} to {MOST_HABITATS}, or leave it empty."
        raise InputError(remedy, option="habitats")
    return int(text) if text else None


def _changes(visit: Visit) -> list[list[str]]:
    rows = takewhile(lambda row: f"from-{row}" in visit.form, count())
    pairs = [[visit.text(f"from-{row}"), visit.text(f"to-{row}")] for row in rows]
    pairs = [pair for pair in pairs if any(pair)]
    if any(not all(pair) or pair[0] == pair[1] for pair in pairs):
        raise InputError("A change runs from one phase to another. Choose two that differ, or none.", option="change")
    return pairs
