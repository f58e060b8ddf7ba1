"""The content of an older model file, rewritten as that of the present format. It works on plain JSON."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from radiomics_pipeline.predictor.fingerprint import short_hash
from radiomics_pipeline.predictor.origins import guess_origins

Description = dict[str, Any]

# The defaults of format 1, by the key under which a record stands. These must never change.
_DEFAULTS: dict[str, Description] = {
    "predictor": {
        "average_repeats": False,
        "missing": [],
        "limits": None,
        "imputer": None,
        "harmoniser": None,
        "derived": [],
        "rad_scores": [],
        "background": None,
        "extraction": None,
        "synthetic": False,
        "recalibration": None,
    },
    "inputs": {
        "kind": "continuous",
        "unit": None,
        "levels": [],
        "radiomic": False,
        "low": None,
        "high": None,
        "zero_or_one": False,
        "summary": None,
        "codes": [],
        "real": [],
    },
    "summary": {"mean": None, "sd": None, "shares": []},
    "harmoniser": {"new_site_patients": None},
    "derived": {"edges": []},
    "rad_scores": {"name": "rad_score", "knots": []},
    "models": {"cutoff": 0.5},
    "codings": {"indicators": [], "unseen": [], "log_offset": None},
    "extraction": {
        "as_stored": False,
        "engine": "builtin",
        "any_units": False,
        "label": None,
        "regions": [],
        "rim": None,
        "perturbations": None,
    },
}
_PARTS = ("part", "members", "meta", "correction")
_RECORDS_BY_NAME = ("models", "members")


def from_format_1(description: Description) -> Description:
    """Return the description of format 2 for one of format 1, whose arrays serve unchanged."""
    models = {name: model | {"link": {"kind": "logistic"}} for name, model in dict(description["models"]).items()}
    return description | {"inputs": _with_origins(description), "models": models}


def _with_origins(description: Description) -> list[Description]:
    """Format 1 marked features and scores alike as radiomic, and left a feature's origin to its name."""
    inputs = [dict(item) for item in description["inputs"]]
    computed = [dict(step).get("name") for key in ("rad_scores", "derived") for step in description.get(key, ())]
    features = [item["name"] for item in inputs if item.get("radiomic")]
    origins = guess_origins([name for name in features if name not in ("rad_score", *computed)])
    return [item | origins[item["name"]]._asdict() if item["name"] in origins else item for item in inputs]


def format_1_fingerprint(description: Description, arrays: Mapping[str, np.ndarray]) -> str:
    """Return the fingerprint that the first release printed for this file.

    It is the hash of the compact JSON, with the arrays written out, and with every default left out.
    """

    def hashed(key: str, value: Any) -> Any:
        if isinstance(value, str):
            return arrays[value].tolist() if value in arrays else value
        if isinstance(value, list):
            return [hashed(key, item) for item in value]
        if not isinstance(value, dict) or key == "parameters":
            return value
        if key == "values":
            return {name: hashed("array", member) for name, member in value.items()}
        if key in _RECORDS_BY_NAME:
            return {name: hashed_record(key, record) for name, record in value.items()}
        return hashed_record(key, value)

    def hashed_record(key: str, record: Description) -> Description:
        defaults = _part_defaults(record.get("kind")) if key in _PARTS else _DEFAULTS.get(key, {})
        return {name: hashed(name, value) for name, value in record.items() if (name, value) not in defaults.items()}

    content = {key: value for key, value in description.items() if key not in ("trained", "evaluation")}
    return short_hash(TypeAdapter(Any).dump_json(hashed_record("predictor", content)))


def _part_defaults(kind: str | None) -> Description:
    return {"kind": kind, "intercept": 0} if kind == "trees" else {"kind": kind, "correction": None}
