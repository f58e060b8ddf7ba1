"""The kinds of part that fitted learners convert to."""

from radiomics_pipeline.predictor.parts.base import Linear, Scaling, logistic
from radiomics_pipeline.predictor.parts.combined import (
    Calibrated,
    HardVote,
    Member,
    MetaStack,
    Part,
    Single,
    SoftVote,
    Stack,
    as_saved,
)
from radiomics_pipeline.predictor.parts.distances import Kernel, Neighbours
from radiomics_pipeline.predictor.parts.in_memory import InMemory
from radiomics_pipeline.predictor.parts.networks import Layer, Layers, SplineLayer, Splines
from radiomics_pipeline.predictor.parts.trees import Trees

__all__ = [
    "Calibrated",
    "HardVote",
    "InMemory",
    "Kernel",
    "Layer",
    "Layers",
    "Linear",
    "Member",
    "MetaStack",
    "Neighbours",
    "Part",
    "Scaling",
    "Single",
    "SoftVote",
    "SplineLayer",
    "Splines",
    "Stack",
    "Trees",
    "as_saved",
    "logistic",
]
