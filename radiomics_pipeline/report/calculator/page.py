"""calculator.html: the saved models as a form, in one file that asks the network for nothing."""

import hashlib
from base64 import b64encode
from importlib import resources
from pathlib import Path

from radiomics_pipeline.predictor import Predictor
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.calculator.data import page_data, why_left_out
from radiomics_pipeline.runtime.phrases import counted
from radiomics_pipeline.runtime.templates import templates_of

_SCRIPTS = ("calculator_entries.js", "calculator_evaluator.js", "calculator_effects.js", "calculator.js")


def write_calculator(predictor: Predictor, path: Path) -> None:
    """Write the predictor's calculator to `path`, with its script, style and models inside it."""
    templates = templates_of(__package__)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    templates.filters["digest"] = _digest
    page = templates.get_template("calculator.html").render(
        predictor=predictor,
        wording=wording,
        counted=counted,
        event=wording.event_name(predictor.outcome),
        left_out=why_left_out(predictor),
        data=page_data(predictor),
        style=_source("calculator.css"),
        script="\n".join(map(_source, _SCRIPTS)),
    )
    path.write_text(page, encoding="utf-8")


def _source(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    """By this, the page's security policy admits its own script and style and no other."""
    return f"sha256-{b64encode(hashlib.sha256(text.encode()).digest()).decode()}"
