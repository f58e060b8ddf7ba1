"""calculator.html: the saved model as a form, in one file that asks the network for nothing."""

import hashlib
from base64 import b64encode
from importlib import resources
from pathlib import Path

from radiomics_pipeline.predictor import Predictor
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.calculator.data import held_model, page_data
from radiomics_pipeline.report.description import describe
from radiomics_pipeline.runtime.templates import templates_of

_SCRIPTS = (
    *(f"calculator_{part}.js" for part in ("entries", "patient", "evaluator", "effects", "result")),
    "calculator.js",
)


def write_calculator(predictor: Predictor, path: Path) -> None:
    """Write the predictor's calculator to `path`, with its script, style and model inside it."""
    templates = templates_of(__package__)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    templates.filters["digest"] = _digest
    name = held_model(predictor)
    description = describe(predictor, name)
    page = templates.get_template("calculator.html").render(
        predictor=predictor,
        wording=wording,
        about=description,
        data=page_data(predictor, name, description),
        style=_source("calculator.css"),
        script="\n".join(map(_source, _SCRIPTS)),
    )
    path.write_text(page, encoding="utf-8")


def _source(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    """By this, the page's security policy admits its own script and style and no other."""
    return f"sha256-{b64encode(hashlib.sha256(text.encode()).digest()).decode()}"
