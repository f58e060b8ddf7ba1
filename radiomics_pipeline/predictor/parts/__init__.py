"""The kinds of part that fitted learners convert to."""

from radiomics_pipeline.predictor.parts.base import Linear, Scaling, logistic
from radiomics_pipeline.predictor.parts.combined import Calibrated, HardVote, Member, Part, Single, SoftVote, Stack
from radiomics_pipeline.predictor.parts.distances import Kernel, Neighbours
from radiomics_pipeline.predictor.parts.networks import Layer, Layers, SplineLayer, Splines
from radiomics_pipeline.predictor.parts.trees import Trees

__all__ = [
    "Calibrated",
    "HardVote",
    "Kernel",
    "Layer",
    "Layers",
    "Linear",
    "Member",
    "Neighbours",
    "Part",
    "Scaling",
    "Single",
    "SoftVote",
    "SplineLayer",
    "Splines",
    "Stack",
    "Trees",
    "logistic",
]
