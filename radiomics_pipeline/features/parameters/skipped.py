"""The parts of a parameter file that PyRadiomics passes over, and that therefore give no column."""

from collections.abc import Iterator, Mapping
from typing import Any

from radiomics_pipeline.features.parameters.catalogue import REMOVED
from radiomics_pipeline.features.parameters.settings import IMAGE_SETTINGS, LBP_SETTINGS, SETTINGS


def without_skipped(mapping: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """The mapping without those parts, and what each was.

    A part stays if nothing would be left of its section, so that checking the mapping refuses it by name.
    """
    sections = {name: dict(part) if isinstance(part, Mapping) else part for name, part in mapping.items()}
    settings, images, classes = (
        part if isinstance(part := sections.get(name), dict) else {}
        for name in ("setting", "imageType", "featureClass")
    )
    skipped = []
    if "voxelSetting" in sections:
        del sections["voxelSetting"]
        skipped.append("voxelSetting, which is for voxel maps")
    for name, image_type in LBP_SETTINGS.items():
        if name in settings and image_type not in images:
            del settings[name]
            skipped.append(f"{name}, which is for {image_type} images")
    crops = settings.get("preCrop") or (settings.get("resampledPixelSpacing") and settings.get("interpolator", True))
    if settings.get("padDistance", 0) is None and not crops:
        del settings["padDistance"]
        skipped.append("an empty padDistance, as nothing is cropped")
    skipped += _skip_in_images(images, settings)
    skipped += _skip_in_classes(classes, settings)
    return sections, skipped


def _skip_in_images(images: dict[str, Any], settings: dict[str, Any]) -> Iterator[str]:
    for image_type, own in images.items():
        if isinstance(own, Mapping) and image_type in IMAGE_SETTINGS:
            # An image type's own `label` does reach PyRadiomics' feature classes.
            idle = SETTINGS.keys() - {*IMAGE_SETTINGS[image_type], "label"}
            images[image_type] = {name: value for name, value in own.items() if name not in idle}
            yield from (f"{name} under {image_type}, where it has no effect" for name in own if name in idle)
    own = images.get("LoG") or {}
    for section in (settings, own):
        if isinstance(section, dict) and isinstance(widths := section.get("sigma"), list):
            # 1 and 1.0 would give columns of different names, so they are no repeat.
            section["sigma"] = list({repr(width): width for width in widths}.values())
            if len(section["sigma"]) < len(widths):
                yield "a repeated sigma"
    if "LoG" in images and len(images) > 1 and isinstance(own, Mapping) and not {**settings, **own}.get("sigma"):
        del images["LoG"]
        settings.pop("sigma", None)
        yield "LoG, which has no sigma"


def _skip_in_classes(classes: dict[str, Any], settings: dict[str, Any]) -> Iterator[str]:
    if "shape2D" in classes and len(classes) > 1 and not settings.get("force2D"):
        del classes["shape2D"]
        yield "shape2D, which needs force2D"
    for feature_class, chosen in list(classes.items()):
        names = chosen if isinstance(chosen, list | tuple) else ()
        removed = [name for name in names if isinstance(name, str) and (feature_class, name) in REMOVED]
        kept = [name for name in names if name not in removed]
        if removed and (kept or len(classes) > 1):
            # An empty list would ask for all of the class's features.
            classes[feature_class] = kept
            if not kept:
                del classes[feature_class]
            yield from (f"{name}, which {REMOVED[feature_class, name]}" for name in removed)
