"""The words that differ between the kinds of outcome, so that each sentence of the report is written once."""

from dataclasses import dataclass
from typing import Any

from radiomics_pipeline.explain.explanation import LOG_HAZARD, LOG_ODDS, RELATIVE_LOG_ODDS
from radiomics_pipeline.predictor import OutcomeLabels


@dataclass(frozen=True)
class Terms:
    """What one kind of outcome calls each thing. Each is written as it stands within a sentence."""

    concordance: str  # the share of pairs that a model ranks rightly
    concordances: str
    metric: str  # its name in metrics.csv
    meaning: str  # whole sentences on how to read it
    test: str  # of two concordances in the same patients
    paired_test: str  # the same, in full
    counted: str  # the patients whose number limits what a set can show
    regression: str
    ratio: str  # the exponential of one of its coefficients
    ratio_initials: str
    ratios_anchor: str  # of their section
    scale: str  # of a model's score
    loss: str  # by which the final model is chosen
    lasso: str
    screens: dict[str, str]  # by the recipe's name for the screen


def terms_for(labels: OutcomeLabels) -> Terms:
    """Return the words for this outcome."""
    return Terms(concordance=labels.concordance_name, metric=labels.concordance_metric, **_WORDS[labels.kind])


def capitalised(text: str) -> str:
    """Raise the first letter alone, so that "Cox" and "AUC" keep their capitals."""
    return text[:1].upper() + text[1:]


_WORDS: dict[str, dict[str, Any]] = {
    "binary": {
        "concordances": "AUCs",
        "meaning": "The AUC is the chance that a patient with the event gets a higher risk than one without: 0.5 is "
        "chance and 1 is perfect. For the Brier score and log loss, lower is better.",
        "test": "DeLong's test",
        "paired_test": "DeLong's paired test",
        "counted": "events or non-events",
        "regression": "logistic regression",
        "ratio": "odds ratio",
        "ratio_initials": "OR",
        "ratios_anchor": "odds-ratios",
        "scale": LOG_ODDS,
        "loss": "log loss",
        "lasso": "binomial LASSO",
        "screens": {"t-test": "Welch's t-test", "mann-whitney": "the Mann-Whitney test"},
    },
    "ordered": {
        "concordances": "C-indices",
        "meaning": "The C-index is the chance that, of two patients at different levels, the one at the higher level "
        "gets the higher score: 0.5 is chance and 1 is perfect. The AUC is the same for one threshold. For the Brier "
        "score and log loss, lower is better.",
        "test": "paired z-test",
        "paired_test": "a paired z-test with the infinitesimal jackknife's error",
        "counted": "patients outside the commonest level",
        "regression": "proportional-odds regression",
        "ratio": "common odds ratio",
        "ratio_initials": "OR",
        "ratios_anchor": "odds-ratios",
        "scale": RELATIVE_LOG_ODDS,
        "loss": "log loss",
        "lasso": "proportional-odds LASSO",
        "screens": {
            "t-test": "a test for trend over the levels",
            "mann-whitney": "Spearman's test",
        },
    },
    "survival": {
        "concordances": "C-indices",
        "meaning": "The C-index is the chance that, of two patients, the one whose event comes first gets the higher "
        "score: 0.5 is chance and 1 is perfect. The AUC at a horizon sets those with the event by then against those "
        "still free of it. For the Brier score, lower is better.",
        "test": "paired z-test",
        "paired_test": "a paired z-test with the infinitesimal jackknife's error",
        "counted": "events",
        "regression": "Cox regression",
        "ratio": "hazard ratio",
        "ratio_initials": "HR",
        "ratios_anchor": "hazard-ratios",
        "scale": LOG_HAZARD,
        "loss": "partial-likelihood loss",
        "lasso": "Cox LASSO",
        "screens": {"t-test": "a univariable Cox score test", "mann-whitney": "a Cox score test on their ranks"},
    },
}
