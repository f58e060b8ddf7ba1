import numpy as np
import pandas as pd
import pytest

from radiomics_pipeline.commands.inspect import inspection
from radiomics_pipeline.commands.options.training import InspectOptions
from radiomics_pipeline.runtime.run import Run


@pytest.fixture(scope="module")
def patients():
    rng = np.random.default_rng(0)
    surgery = pd.Timestamp("2015-01-01") + pd.to_timedelta(rng.integers(0, 900, 90), "D")
    table = pd.DataFrame(
        {
            "ID": [f"P{number:03}" for number in range(90)],
            "Name": rng.choice(["Jane Doe", "John Smith", "Wei Zhang"], 90),
            "Operated": surgery.strftime("%Y-%m-%d"),
            "Size": rng.normal(40, 9, 90).round(2),
            "Sex": rng.choice(["Female", "Male"], 90),
            "LN": rng.integers(0, 2, 90),
        }
    )
    table.loc[:4, ["Size", "Operated"]] = None
    return table


def inspected(table, **options):
    return inspection(InspectOptions.checked({"tables": table, "outcome": "LN", **options}), Run())


@pytest.mark.parametrize("options", [{}, {"ignore": ["Name", "Operated", "Size"]}, {"predictors": ["Sex"]}])
def test_values_are_counted_and_names_and_dates_are_not_whatever_their_role(patients, options):
    found = inspected(patients, **options).distributions
    size = patients["Size"].dropna()
    assert found["Size"].counts == tuple(np.histogram(size, 16)[0])
    assert (found["Size"].gaps, found["Size"].span) == (5, (size.min(), size.max()))
    for column in ("Sex", "LN"):
        counts = patients[column].astype(str).value_counts().to_dict()
        assert dict(zip(found[column].levels, found[column].counts, strict=True)) == counts
    for column, gaps in {"Name": 0, "Operated": 5}.items():
        assert (found[column].counts, found[column].levels, found[column].span) == ((), (), None)
        assert found[column].gaps == gaps


def test_a_patient_without_any_feature_is_left_out_as_in_training(patients):
    rng = np.random.default_rng(1)
    table = patients.assign(original_firstorder_Mean=rng.normal(size=90), original_glcm_Contrast=rng.random(90))
    table.loc[7, ["original_firstorder_Mean", "original_glcm_Contrast"]] = None
    table.loc[8, "original_glcm_Contrast"] = None
    assert inspected(table).left_out == {"P007": "every feature is empty"}
