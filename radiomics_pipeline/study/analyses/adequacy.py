"""Whether the training set is large enough, and how much the chosen features repeat each other."""

import pandas as pd

from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.predictor import FINAL
from radiomics_pipeline.stats.regression.sample_size import expected_r_squared, patients_needed
from radiomics_pipeline.study.results import CV, CV_SELECTED

_MOST_CORRELATED = 30


def adequacy_tables(tables: dict[str, pd.DataFrame], training: Sample) -> dict[str, pd.DataFrame]:
    """Return a binary outcome's sample sizes by Riley, and the correlations of the rad-score's heaviest features."""
    found = {}
    if training.outcome.labels.kind == "binary":  # The formulas rest on a prevalence and the logistic likelihood.
        found["sample-size"] = _sample_size(tables["metrics"], training)
    if "rad-score" in tables and len(formula := tables["rad-score"]) > 1:
        heaviest = formula["feature"][formula["weight"].abs().nlargest(_MOST_CORRELATED).index]
        features = pd.DataFrame({name: training.values[name] for name in heaviest})
        found["correlations"] = features.corr().rename_axis("feature").reset_index()
    return found


def _sample_size(metrics: pd.DataFrame, training: Sample) -> pd.DataFrame:
    """All radiomic features count as one parameter, so the need is a lower bound."""
    clinical = [item for item in training.predictors if not item.radiomic]
    parameters = sum(max(len(item.levels) - 1, 1) for item in clinical) + (len(clinical) < len(training.predictors))
    losses = metrics[(metrics["model"] == FINAL) & (metrics["metric"] == "log_loss")]
    prevalence = float(training.outcome.as_binary().mean())
    r_squared = expected_r_squared(losses["value"][losses["set"].isin([CV, CV_SELECTED])].iloc[0], prevalence)
    needed = patients_needed(parameters=parameters, prevalence=prevalence, r_squared=r_squared)
    return pd.DataFrame(
        {
            "criterion": needed._fields,
            "needed": needed,
            "patients": len(set(training.groups)),
            "parameters": parameters,
            "r_squared": r_squared,
        }
    )
