"""The columns' roles, the options and the horizons of survival and ordered studies, on synthetic patients."""

import numpy as np
import pandas as pd
import pytest

from radiomics_pipeline import InputError, inspect

COUNT = 160
RNG = np.random.default_rng(0)
MONTHS = RNG.exponential(50, COUNT).round(1)
NODES = RNG.poisson(RNG.exponential(4, COUNT))
T = RNG.integers(1, 5, COUNT)
N = np.digitize(NODES, [1, 3, 7])
TABLE = pd.DataFrame(
    {
        "ID": [f"S{row:03}" for row in range(COUNT)],
        "Age": RNG.integers(35, 85, COUNT),
        "OS (months)": MONTHS,
        "Status": RNG.choice(["Dead", "Alive"], COUNT),
    }
)
SURVIVAL = {"outcome": "Status", "time": "OS (months)"}


def flags():
    return RNG.integers(0, 2, COUNT)


FAIR = {
    "pT": [f"pT{level}" for level in T],
    "Positive nodes": NODES,
    "Postoperative CEA": RNG.lognormal(1, 1, COUNT).round(1),
    "Complication": flags(),
    "Family history of cancer death": flags(),
    "Weight loss": flags(),
    "Days to surgery": RNG.integers(1, 60, COUNT),
}
UNFAIR = {
    **{
        name: flags() for name in ("pfs_event", "Recurrence", "Cause of death", "Local failure", "Adjuvant chemo", "lr")
    },
    **{name: RNG.exponential(30, COUNT).round(1) for name in ("rfs_months", "dfs_time", "Last contact", "time2")},
    "lr_months": np.where(flags(), MONTHS, MONTHS * RNG.random(COUNT)).round(1),
    "x17": (MONTHS * 30.4).round(),
}


def having(role, table, **options):
    columns = inspect(table, **options)
    assert not columns.attrs["refusals"]
    return set(columns.loc[columns["role"] == role, "column"])


def test_findings_at_surgery_predict_survival_and_follow_up_does_not():
    assert having("clinical", TABLE.assign(**FAIR, **UNFAIR), **SURVIVAL) == {"Age", *FAIR}


def test_follow_up_is_known_by_its_values_and_by_rarer_names():
    random, dead = np.random.default_rng(5), TABLE["Status"] == "Dead"
    later = ["Vital", "Exitus", "LRR", "Metachronous liver metastasis", "术后转移", "f/u (m)", "Observation period"]
    later += ["Last CEA", "CEA at 6 months", "Weight 1 year after surgery", "Current age", "Outcome", "5yr"]
    sooner = ["Vital capacity", "Synchronous metastasis", "Last preoperative CEA", "Weight loss in 6 months"]
    sooner += ["Weight at 6 months before surgery", "Survivin", "Programmed death ligand 1", "Nutritionally at risk"]
    table = TABLE.assign(
        **{name: random.integers(0, 2, COUNT) for name in later + sooner},
        x1=(MONTHS > 24).astype(int),
        x2=(dead & (MONTHS <= 24)).astype(int),
        x3=np.where(MONTHS < 12, "short", "long"),
        x4=(MONTHS * random.uniform(0.2, 0.9, COUNT)).round(2),
        strong_flag=(MONTHS * random.lognormal(0, 0.5, COUNT) > 24).astype(int),
        strong_marker=(MONTHS * random.lognormal(0, 1, COUNT)).round(2),
    )
    assert having("clinical", table, **SURVIVAL) == {"Age", "strong_flag", "strong_marker", *sooner}


@pytest.mark.parametrize(("option", "role"), [("predictors", "clinical"), ("radiomics", "feature")])
def test_no_glob_lets_follow_up_in(option, role):
    table = TABLE.assign(**{name: UNFAIR[name] for name in ("rfs_months", "pfs_event", "x17")})
    assert having(role, table, **SURVIVAL, **{option: "*"}) == {"Age"}


def test_what_restates_an_ordered_outcome_is_left_out():
    table = TABLE.assign(
        n_stage=[f"N{level}" for level in N],
        old_edition=np.digitize(NODES, [1, 7, 16]),
        stage=np.array(["I", "II", "III"])[np.digitize(T + N, [3, 5])],
        t_stage=[f"T{level}" for level in T],
        cN=[f"cN{level}" for level in np.clip(N + RNG.integers(-1, 2, COUNT), 0, 3)],
    )
    assert having("clinical", table, outcome="n_stage", ordered=True) == {"Age", "t_stage", "cN"}
    assert having("clinical", table.drop(columns="old_edition"), outcome="stage", ordered=True) == {"Age", "cN"}


def test_the_training_patients_alone_set_the_horizons():
    table = TABLE.assign(Set=np.where(MONTHS < 50, "train", "test"))
    assert "Horizons: 12 months, 36 months, 60 months." in inspect(TABLE, **SURVIVAL).attrs["notes"]
    assert "Horizons: 12 months, 36 months." in inspect(table, **SURVIVAL, split="Set").attrs["notes"]
    assert "beyond the follow-up" in inspect(table, **SURVIVAL, split="Set", horizon=60).attrs["refusals"][0]


@pytest.mark.parametrize(
    ("options", "at_fault"),
    [
        (SURVIVAL | {"ordered": True}, "ordered"),
        (SURVIVAL | {"horizon": 0}, "horizon"),
        (SURVIVAL | {"follow_up": ("OS (months)", "Status")}, "follow_up"),
        (SURVIVAL | {"split": "OS (months)"}, "split"),
        ({"outcome": "Status", "time": "Status"}, "time"),
        ({"outcome": "Status", "horizon": 36}, "horizon"),
        ({"outcome": "Status", "ordered": True, "positive": "Dead"}, "ordered"),
        ({"outcome": "Status", "follow_up": "OS (months)"}, "follow_up"),
        ({"time": "OS (months)"}, "outcome"),
    ],
)
def test_options_that_contradict_each_other_are_refused(options, at_fault):
    with pytest.raises(InputError) as refusal:
        inspect(TABLE, **options)
    assert refusal.value.option == at_fault
