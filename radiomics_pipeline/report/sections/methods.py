"""A methods text for a paper: every section's sentences on what ran, then the software."""

import platform
from collections.abc import Iterator
from importlib import metadata

from radiomics_pipeline.recipe.learner_registry import LEARNERS
from radiomics_pipeline.report.blocks import Prose
from radiomics_pipeline.report.contents import sections
from radiomics_pipeline.report.section import MethodsStep, Section
from radiomics_pipeline.runtime.phrases import listed
from radiomics_pipeline.study.results import Results


def methods(results: Results) -> Iterator[Prose]:
    """Yield the text, with a paragraph for each of the study's steps and one on the software."""
    steps = [
        [section.methods[step] for section in sections(results) if step in section.methods] for step in MethodsStep
    ]
    steps.append([_software])
    paragraphs = (" ".join(sentence for say in step for sentence in say(results)) for step in steps)
    yield Prose([paragraph for paragraph in paragraphs if paragraph])


def _software(results: Results) -> Iterator[str]:
    packages = [name for model in results.models if model in LEARNERS for name in LEARNERS[model].packages]
    names = dict.fromkeys(["numpy", "scipy", "scikit-learn", *packages])
    versions = [f"{name} {found.version}" for name in names for found in [*metadata.distributions(name=name)][:1]]
    yield (
        f"The analysis used radiomics-pipeline {metadata.version('radiomics-pipeline')} on Python "
        f"{platform.python_version()}, with {listed(versions)}. The model's fingerprint is "
        f"{results.predictor.fingerprint}."
    )


SECTION = Section("methods", "Methods", "A draft for a paper, written from what ran.", blocks=[methods], main=True)
