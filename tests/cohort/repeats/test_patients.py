"""Rows of one patient are found from the data, and strangers who resemble them are left apart."""

import numpy as np
import pandas as pd
import pytest
from cohorts import feature_names, risks

from radiomics_pipeline import train
from radiomics_pipeline.cohort.patients import find_patients
from radiomics_pipeline.predictor import Input
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables import read_table
from radiomics_pipeline.tables.join.matching import join

# The truth, which the search never sees.
WHO = "who"
FEATURES = feature_names(150)


def features(rng, count):
    """Collinear and heavy-tailed, as radiomic features are: size drives most of them."""
    loadings = np.random.default_rng(0).normal(size=(25, 150)) / np.arange(1, 26)[:, None] ** 0.7
    logs = rng.standard_t(5, size=(count, 25)) @ loadings + rng.normal(0, 0.3, (count, 150))
    return pd.DataFrame(np.exp(logs / 2), columns=FEATURES)


def cohort(seed=0, count=120, *, clinical=True, radiomic=True):
    rng = np.random.default_rng([seed, 1])
    table = pd.DataFrame({WHO: np.arange(count) + 100_000 * seed})
    if clinical:
        table["Age"], table["Sex"] = rng.integers(35, 85, count), rng.integers(2, size=count)
        table["Size"], table["CEA"] = rng.normal(45, 12, count).round(1), rng.lognormal(1, 0.8, count).round(2)
        table["cT"] = rng.integers(1, 5, count)
    return table.join(features(rng, count)) if radiomic else table


def measured_again(table, noise=0.1, seed=1):
    """With a shift in every feature, as another phase has."""
    rng, again = np.random.default_rng(seed), table.copy()
    names = list(table.filter(like="original_"))
    again[names] *= np.exp(rng.normal(0, noise, (len(table), len(names))) + rng.normal(0, noise, len(names)))
    return again.copy()


def other_lesion(table):
    return table.drop(columns=FEATURES).join(features(np.random.default_rng(50), len(table)).set_index(table.index))


def stacked(*tables):
    """Under IDs that tell nothing."""
    table = pd.concat(tables, ignore_index=True).copy()
    return table.assign(ID=[f"N{number}" for number in np.random.default_rng(0).permutation(len(table))])


def search(*tables, labels=(), marks=None, **options):
    table = pd.concat(tables, ignore_index=True)
    names = [name for name in table if name not in (WHO, "ID", *labels)]
    joined = join([read_table(part[["ID", *labels]].assign(table=at)) for at, part in enumerate(tables)])
    inputs = [Input(name=name, radiomic=name.startswith("original_")) for name in names]
    values = {name: table[name].to_numpy(float) for name in names}
    return find_patients(joined, np.arange(len(table)), inputs, values, marks, **options)


def check(*tables, **options):
    """The groups found are exactly the true ones. Gives the notes."""
    found = search(*tables, **options)
    assert pd.factorize(found.groups)[0].tolist() == pd.factorize(pd.concat(tables)[WHO])[0].tolist()
    return " ".join(found.notes)


@pytest.mark.parametrize("repeated", [1, 5, 120])
@pytest.mark.parametrize("parts", [{}, {"clinical": False}, {"radiomic": False}])
def test_exact_copies(repeated, parts):
    table = cohort(**parts)
    assert f"{2 * repeated} rows were taken for {repeated} patient" in check(stacked(table, table[:repeated]))


@pytest.mark.parametrize("repeated", [1, 120])
def test_copies_that_were_rounded_retyped_or_left_partly_empty(repeated):
    table = cohort()
    copy = table[:repeated].round(1).copy().assign(Age=lambda t: t["Age"] + 1)
    check(stacked(table, copy.drop(columns=FEATURES[:15])))


@pytest.mark.parametrize(
    ("count", "repeated", "rows", "noise"),
    [(120, 3, 2, 0.1), (120, 120, 2, 0.1), (40, 40, 3, 0.1), (25, 25, 8, 0.1), (120, 1, 6, 0.05)],
)
def test_near_copies(count, repeated, rows, noise):
    table = cohort(count=count, clinical=False)
    copies = [measured_again(table[:repeated], noise, seed) for seed in range(1, rows)]
    assert "near copies in 150 measurements" in check(stacked(table, *copies))


def test_a_narrow_table_stacked_on_its_rounded_copy():
    table = cohort(radiomic=False)
    groups = search(stacked(table, table.round())).groups
    assert groups[:120].tolist() == groups[120:].tolist()
    # Two of these patients are alike once rounded, and nothing tells their copies apart.
    assert len(set(groups)) == len(table.drop(columns=WHO).round().drop_duplicates())


def test_near_copies_in_a_cohort_too_large_to_compare_whole():
    table = pd.DataFrame(np.random.default_rng(0).normal(5, size=(6500, 30)), columns=feature_names(30))
    table[WHO] = range(len(table))
    check(stacked(table, measured_again(table[:10], noise=0.003)))


@pytest.mark.parametrize("repeated", [1, 10, 120])
def test_lesions_that_share_only_the_patients_values(repeated):
    table = cohort()
    assert "CEA" in check(stacked(table, other_lesion(table[:repeated])))


def test_visits_that_share_some_columns_of_many():
    rng, table = np.random.default_rng(5), cohort(radiomic=False)
    visits = [table.assign(**{f"Test {n}": rng.normal(50, 10, 120).round() for n in range(15)}) for _ in range(3)]
    check(stacked(*visits))


def coarse(seed, count=400):
    rng = np.random.default_rng(seed)
    stage = rng.integers(4, size=count)
    columns = {f"Sign {n}": (stage + rng.normal(0, 1.5, count)).round().clip(0, 2) for n in range(7)}
    return pd.DataFrame({WHO: range(count), "Stage": stage, **columns})


def test_a_coarse_table_given_twice():
    table = stacked(coarse(0), coarse(0))
    groups = pd.Series(search(table).groups)
    # A row that dozens of patients share gives nobody away.
    telling = table.groupby(list(table.columns[1:-1]))[WHO].transform("size") <= 20
    assert telling.mean() > 0.8 and (groups[telling].groupby(table[WHO]).nunique() == 1).all()


@pytest.mark.parametrize("pattern", ["P{:03}_{}", "P{:03}-{}x", "{1}-{0}", "2019-{:03}.{}", "L{1}_P{0}_CT"])
@pytest.mark.parametrize("repeated", [20, 120])
def test_ids_with_a_stem_that_age_alone_confirms(pattern, repeated):
    table = cohort().drop(columns=["Size", "CEA", "cT", "Sex"])
    parts = [table, other_lesion(table[:repeated])]
    named = [part.assign(ID=[pattern.format(who, n + 1) for who in part[WHO]]) for n, part in enumerate(parts)]
    assert "a part of their ID" in check(pd.concat(named))


def test_five_lesions_whose_features_confirm_their_stem():
    table = cohort(count=30, clinical=False)
    lesions = [measured_again(table, 0.5, n).assign(ID=[f"P{who}_{n}" for who in range(30)]) for n in range(5)]
    assert "a part of their ID" in check(pd.concat(lesions))


def test_stacked_phases_too_unlike_to_be_found_without_their_ids():
    table = cohort(clinical=False).assign(ID=range(120))
    assert "they share their ID" in check(table, measured_again(table, noise=0.7))


def test_copies_too_faint_to_be_found_all_are_refused():
    table = cohort(count=200, clinical=False)
    both = stacked(table, measured_again(table, noise=0.4))
    with pytest.raises(InputError, match=r"near copies .* --patient"):
        search(both)
    check(both, marks=both[WHO].astype(str).tolist())


def test_a_column_of_any_header_marks_patients_and_is_never_quoted():
    table = cohort().drop(columns=["Size", "CEA"]).assign(Akte=lambda t: "Secret " + t[WHO].astype(str))
    note = check(stacked(table, other_lesion(table[:30])), labels=["Akte"])
    assert "a value of Akte" in note and "Secret" not in note


@pytest.mark.parametrize("column", ["Image", "diagnostics_Image-original_Hash"])
def test_one_scan_is_one_patient(column):
    table = cohort(clinical=False).assign(**{column: lambda t: t[WHO].astype(str) + "/ct.nii.gz"})
    table.loc[[50, 51], column] = "N/A"
    assert "one scan" in check(stacked(table, other_lesion(table[:1])), labels=[column])


def test_an_incomplete_patient_column_is_completed():
    table = cohort()
    marks = [*map(str, range(120)), "new", *map(str, range(1, 120))]
    assert "2 rows were taken for 1 patient" in check(stacked(table, measured_again(table)), marks=marks)


def test_contradicting_outcomes_are_named():
    table = stacked(cohort(), cohort()[:2])
    note = check(table, outcome=(np.arange(122) == 121).astype(float))
    assert f"The outcome differs within 1 patient ({', '.join(sorted(table['ID'][[1, 121]]))})" in note


def test_the_order_of_rows_changes_nothing():
    table = cohort()
    rows = stacked(table, measured_again(table[:20]), other_lesion(table[20:40]))
    shuffled = rows.sample(frac=1, random_state=0)
    one, other = search(rows), search(shuffled)
    assert one.notes == other.notes and one.groups[shuffled.index].tolist() == other.groups.tolist()


def imputed(seed):
    table = cohort(seed).astype(float)
    clinical = table.columns[1:6]
    table.loc[:1, FEATURES] = table[FEATURES][2:].mean().to_numpy()
    table.loc[2:9, clinical] = table[clinical][10:].median().to_numpy()
    table.loc[10:12, FEATURES] = np.nan
    table.loc[13:14, ["Size", "CEA", *FEATURES]] = 0
    return table


def sites(seed, size=8):
    rng, table = np.random.default_rng(seed + 100), cohort(seed)
    site = np.arange(120) // size
    table[FEATURES] *= np.exp(rng.normal(0, 1.5, (120, 150)))[site]
    settings = {name: rng.normal(size=120).round(2)[site] for name in ("Thickness", "Spacing")} if size > 12 else {}
    return table.copy().assign(ID=[f"S{site[row]}-{row % size:03}" for row in range(120)], **settings)


def tiny_tumours(seed):
    table = cohort(seed)
    table.loc[:5, FEATURES] = table[FEATURES].min().to_numpy() * np.random.default_rng(seed).uniform(0.5, 0.9, (6, 150))
    return table


def derived_columns(seed):
    rng, table = np.random.default_rng(seed + 100), cohort(seed, 400, radiomic=False)
    height, weight, months = rng.normal(168, 8, 400).round(), rng.normal(65, 10, 400).round(), rng.exponential(20, 400)
    relapse = np.where(rng.random(400) < 0.5, months, months * rng.random(400))
    table = table.assign(Height=height, Weight=weight, BMI=weight / height**2, BSA=(height * weight) ** 0.5)
    return table.assign(OS=months.round(1), DFS=relapse.round(1))


STRANGERS = {
    "plain": cohort,
    "small": lambda seed: cohort(seed, 14),
    "clinical": lambda seed: cohort(seed, 1000, radiomic=False),
    "coarse": coarse,
    "imputed": imputed,
    "small sites": sites,
    "large sites": lambda seed: sites(seed, 20),
    "tiny tumours": tiny_tumours,
    "tiny tumours, features alone": lambda seed: tiny_tumours(seed)[[WHO, *FEATURES]],
    "derived columns": derived_columns,
    "years": lambda seed: cohort(seed).assign(ID=[f"{2018 + row // 40}-{row % 40:03}" for row in range(120)]),
}


@pytest.mark.parametrize("kind", STRANGERS)
@pytest.mark.parametrize("seed", range(3))
def test_strangers_keep_the_groups_of_their_ids(kind, seed):
    table = STRANGERS[kind](seed)
    table = table if "ID" in table else stacked(table)
    found = search(table)
    assert not found.notes
    assert found.groups.tolist() == np.unique(table["ID"], return_inverse=True)[1].tolist()


@pytest.mark.parametrize("sorted_by", [WHO, "Age", "Size"])
def test_two_hospitals_that_number_alike(sorted_by):
    assert not check(*(cohort(seed).sort_values(sorted_by).assign(ID=range(120)) for seed in (1, 2)))


def test_namesakes_and_patients_of_one_bed_or_birthday():
    rng, table = np.random.default_rng(0), stacked(cohort())
    table["Name"] = [f"Name {number}" for number in rng.integers(500, size=120)]
    table["Bed number"] = rng.integers(60, size=120)
    table["Born"] = [f"{rng.integers(1, 3)}/1/{2020 - age}" for age in table["Age"]]
    assert not check(table, labels=["Name", "Bed number", "Born"])


@pytest.mark.slow
def test_training_keeps_the_rows_together_or_says_why_it_cannot():
    table = cohort(count=60).assign(LN=np.arange(60) % 2)
    rows = stacked(table, measured_again(table))
    who = rows.set_index("ID")[WHO]
    results = train(rows.drop(columns=WHO), outcome="LN", jobs=1)
    trained, tested = (set(who[risks(results, "nomogram", name).index]) for name in ("cv", "test"))
    assert tested and not trained & tested and results.predictor.patients == len(trained)
    with pytest.raises(InputError, match=r"same patient, because they are copies .* 20 such patients"):
        train(rows.drop(columns=WHO).assign(set=["train"] * 100 + ["test"] * 20), outcome="LN", split="set", jobs=1)
