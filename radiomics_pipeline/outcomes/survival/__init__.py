"""The time to an event, such as death, which some patients have not had when their follow-up ends."""

from radiomics_pipeline.outcomes.survival.survival import Survival

__all__ = ["Survival"]
