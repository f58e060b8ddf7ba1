"""Models for the calculator's tests, and the comparison with `predict`."""

import numpy as np
import pandas as pd
import yaml
from cohorts import signal_cohort

from radiomics_pipeline import predict, train

CEA = "CEA (ng/mL)"
DERIVED = {
    "per albumin": {"ratio": [CEA, "albumin"]},
    "total": {"sum": [CEA, "albumin", "Age"]},
    "average": {"mean": [CEA, "per albumin"]},
    "spread": {"sd": [CEA, "albumin", "Age"]},
    "log CEA": {"log": CEA},
    "age band": {"bands": "Age", "at": [50, 65]},
    "raised": {"threshold": CEA, "at": 5, "predictor": False},
    "low albumin": {"threshold": "albumin", "at": 40, "predictor": False},
    "either": {"any": ["raised", "low albumin"]},
}


def cohort(markers=0):
    table, rng = signal_cohort(features=6), np.random.default_rng(5)
    table[CEA] = (table[CEA] * (1 + 2 * table["LN"]) + 0.01).round(2)
    return table.assign(**{name: rng.normal(40, 4, len(table)) for name in ["albumin", *"ABCDEFGHIJKL"[:markers]]})


def trained(folder, table, **settings):
    quick = {"design": {"folds": 2}, "rad_score": {"cross_fit_folds": 2, "lasso_folds": 3}}
    (folder / "quick.yaml").write_text(
        yaml.safe_dump(quick | {"evaluation": {"bootstraps": 200}} | settings, sort_keys=False)
    )
    return train(table, outcome="LN", recipe=folder / "quick.yaml", jobs=1).predictor


def with_final(predictor, **changes):
    final = predictor.model("final").model_copy(update=changes)
    return predictor.model_copy(update={"models": predictor.models | {predictor.final: final}})


def typed(predictor, table):
    """The columns that a user has at hand: the scores from `predict`, and not their features."""
    scores = predict(predictor, table, jobs=1)[[score.name for score in predictor.rad_scores]]
    return table.filter(regex="^(?!original_glcm|LN)").reset_index(drop=True).join(scores)


def assert_agrees(shown, expected):
    """The same risks, intervals, levels and sides of the cut-off, and no risk for the same patients."""
    for ours, theirs in [("risk", "risk"), ("lower", "risk_lower"), ("upper", "risk_upper")]:
        np.testing.assert_allclose(shown[ours], expected[theirs], rtol=0, atol=1e-9)
    if expected["predicted"].dtype == "Int64":
        assert list(shown["answer"].str.contains("At or above")) == list(expected["predicted"].fillna(0) == 1)
    else:
        assert list(shown["level"].fillna("")) == list(expected["predicted"].fillna(""))
    if "score" in expected:
        for rows, (_, patient) in zip(shown["endpoints"], expected.iterrows(), strict=True):
            assert_table_agrees(rows, patient)
    assert list(shown["answer"].str.startswith("Not calculated")) == list(expected["risk"].isna())


def assert_table_agrees(rows, patient):
    """Each row of the result's table is matched to a column of `predict` by the words that head it."""
    risks = patient.filter(regex="^risk_(?!lower$|upper$)").dropna()
    if isinstance(patient["predicted"], str):
        reached = np.array([1, *(risks[f"risk_{level}"] for level, *_ in rows[1:]), 0])
        expected = np.column_stack([-np.diff(reached), [np.nan, *reached[1:-1]]])
        assert len(rows) == len(risks) + 1
    else:
        expected = [[risk, 1 - risk] for risk in (risks[f"risk_{time.split()[0]}"] for time, *_ in rows)]
        assert len(rows) == len(risks)
    np.testing.assert_allclose([shares for _, *shares in rows], expected, rtol=0, atol=1e-9)


def assert_equals_predict(page, predictor, patients, model="final", withheld=0):
    patients = patients.assign(ID=range(len(patients)))
    shown = page.fill_in(patients)
    assert_agrees(shown, predict(predictor, patients, model=model, jobs=1))
    assert shown["risk"].isna().sum() == withheld
    return shown


def variants(patient, *changes):
    """One row for each change to a patient."""
    return pd.concat([patient.astype(object).assign(**change) for change in changes], ignore_index=True)
