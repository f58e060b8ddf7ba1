import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection as splitters

from radiomics_pipeline import InputError, train

RECIPE = {"blend": None, "final": "nomogram", "evaluation": {"bootstraps": 100}}
ROWS = np.arange(90)


def patients(seed=0, effect=1.5):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(len(ROWS), 3))
    table = pd.DataFrame(x, columns=["CEA", "Size", "Albumin"]).assign(ID=[f"P{n}" for n in rng.permutation(ROWS)])
    return table.assign(LN=rng.binomial(1, 1 / (1 + np.exp(-effect * x[:, 0]))))


def study(table, folds, **options):
    return train(table, outcome="LN", folds=folds, **{"recipe": RECIPE, "split": "none", "jobs": 1} | options)


def listed(results, name="cv"):
    return results.predictions.query("model == 'nomogram' and set == @name").set_index("ID")


def numbered(pairs):
    return pd.concat(pd.Series(fold, held) for fold, (_, held) in enumerate(pairs, start=1)).sort_index().tolist()


def test_a_column_gives_the_folds_and_is_no_predictor(tmp_path):
    table = patients().assign(Batch=ROWS % 3 * 5)
    results = study(table, "Batch")
    assert listed(results).loc[table["ID"], "fold"].tolist() == table["Batch"].tolist()
    assert results.tables["columns"].set_index("column").loc["Batch", "role"] == "left out"
    assert (results.folds, results.folds_source) == (3, 'given by the column "Batch"')
    same = study(table.drop(columns="Batch"), splitters.PredefinedSplit(table["Batch"]))
    np.testing.assert_array_equal(listed(same)["risk"], listed(results)["risk"])


def test_a_splitter_sees_the_training_patients_in_the_order_of_the_table():
    table, splitter = patients(), splitters.StratifiedKFold(3, shuffle=True, random_state=4)
    results = study(table, splitter, split=None)
    training = table[table["ID"].isin(listed(results).index)]
    assert listed(results).loc[training["ID"], "fold"].tolist() == numbered(splitter.split(training, training["LN"]))
    assert listed(results, "test")["fold"].isna().all()


def test_pairs_may_count_the_rows_of_the_whole_table():
    table = patients()
    found = listed(study(table, splitters.KFold(3).split(table), split=None))["fold"]
    assert found.tolist() == pd.Series(ROWS // 30 + 1, table["ID"])[found.index].tolist()


def test_groups_reach_the_splitter_and_may_not_be_parted():
    table, splitter = patients().assign(Person=ROWS // 2), splitters.GroupKFold(3)
    found = listed(study(table, splitter, patient="Person")).loc[table["ID"], "fold"]
    assert found.tolist() == numbered(splitter.split(table, groups=table["Person"]))
    with pytest.raises(InputError, match="rows of one patient, but lie in different folds"):
        study(table, splitters.KFold(3, shuffle=True), patient="Person")


@pytest.mark.slow
def test_an_unseeded_repeated_splitter_takes_the_seed_and_is_named_in_the_methods(tmp_path):
    splitter = splitters.RepeatedStratifiedKFold(n_splits=3, n_repeats=2)
    first, second = study(patients(), splitter, output=tmp_path), study(patients(), splitter, permutations=3)
    pd.testing.assert_frame_equal(first.tables["predictions-by-repeat"], second.tables["predictions-by-repeat"])
    assert splitter.random_state is None
    said = "2 repeats of 3-fold cross-validation of the training set, whose folds were made by RepeatedStratifiedKFold"
    assert said in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("folds", "finding"),
    [
        (splitters.ShuffleSplit(5, test_size=0.2, random_state=0), "out again"),
        (splitters.TimeSeriesSplit(3), "neither trains on"),
        (splitters.PredefinedSplit(ROWS % 3 - 1), "leave out 30 of the 90"),
        (splitters.PredefinedSplit(patients()["LN"]), "Without fold 1, under 2 training patients of one outcome"),
        (splitters.PredefinedSplit(np.arange(100) % 3), "from 0 to 99, but the table has 90"),
        (splitters.GroupKFold(3), "Name the groups' column"),
        ([(ROWS, ROWS[:45]), (ROWS, ROWS[45:])], "both trains on"),
        (ROWS % 3, "put it in a column"),
        (5, "design: {folds: N}"),
        ("Batch", 'no column "Batch"'),
        ("Same", "in one fold"),
        ("Gappy", "Gappy is empty"),
    ],
)
def test_folds_that_cannot_be_pooled_are_refused(folds, finding):
    with pytest.raises(InputError, match=finding) as refusal:
        study(patients().assign(Same=1, Gappy=np.where(ROWS == 7, np.nan, ROWS % 3)), folds)
    assert refusal.value.option == "folds"


@pytest.mark.slow
def test_noise_scores_chance_and_test_patients_move_nobody():
    aucs = []
    for seed in range(20):
        metrics = study(patients(seed, effect=0), splitters.KFold(4)).metrics
        aucs.append(metrics.query("model == 'nomogram' and metric == 'auc' and set == 'cv'")["value"].item())
    assert abs(np.mean(aucs) - 0.5) < 0.04
    table = patients().assign(Set=np.where(ROWS % 3, "train", "test"))
    scrambled = table.copy()
    scrambled.loc[::3, ["CEA", "LN"]] = patients(1).loc[::3, ["CEA", "LN"]]
    first, second = (listed(study(one, splitters.StratifiedKFold(3), split="Set")) for one in (table, scrambled))
    pd.testing.assert_frame_equal(first, second)
