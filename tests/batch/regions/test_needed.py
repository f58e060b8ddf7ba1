"""New patients' scans are measured only for what the model takes."""

import numpy as np
import pandas as pd
import pytest
from batch.regions.trunk import params, rows, trunk
from features.tiny_network import UNSEEN

from radiomics_pipeline import InputError, extract, inspect, predict, train
from radiomics_pipeline.batch.needed import needed_protocol
from radiomics_pipeline.commands.outputs.input_template import describe_inputs
from radiomics_pipeline.predictor import FINAL, Input, Predictor, load, save
from radiomics_pipeline.recipe.protocol import Protocol
from radiomics_pipeline.recipe.regions import Rim
from radiomics_pipeline.report.patient_form import form_with_scans

MEAN = "original_firstorder_Mean"


@pytest.mark.parametrize(
    ("feature", "sources", "changes", "rims"),
    [
        (f"pre_{MEAN}", [], 0, []),
        ("post_deep_0001", ["deep"], 0, []),
        (f"change_pre_post_slice_{MEAN}", ["slice"], 1, []),
        (f"pre_inner2mm_{MEAN}", [], 0, ["inner2mm"]),
        (f"pre_rim3mm_{MEAN}", [], 0, ["rim3mm", "inner2mm"]),
    ],
)
def test_only_the_additions_behind_a_models_columns_are_needed(feature, sources, changes, rims):
    protocol = Protocol(
        parameters={"featureClass": {"firstorder": ["Mean"]}},
        regions=("pre", "post"),
        changes=(("pre", "post"),),
        added_sources={"slice": {}, "deep": UNSEEN},
    ).with_rims(Rim(width=width) for width in (3, 5, -2))
    model = Predictor.model_construct(inputs=(Input(name=feature, radiomic=True),), extraction=protocol)
    needed = needed_protocol(model)
    assert (list(needed.added_sources), len(needed.changes), list(needed.named_rims)) == (sources, changes, rims)


@pytest.mark.slow
def test_body_composition_joins_a_table_that_names_no_region(tmp_path):
    """The largest slice is measured too, but the study leaves it out."""
    rng, parts = np.random.default_rng(0), []
    for number in range(50):
        event = number % 2
        scan, labels = trunk(rng, tumour_hu=rng.normal(60 + 25 * event, 12), muscle_width=rng.integers(4, 13))
        parts.append(rows(f"P{number}", tmp_path, scan, labels, {"Tumour": 1, "muscle": "2+3"}).assign(LN=event))
    scans = pd.concat(parts, ignore_index=True)
    tumours, muscles = scans[::2].drop(columns="Region"), scans[1::2].drop(columns="LN")
    tables = [tmp_path / "f.csv", tmp_path / "body.csv"]
    extract(tumours, tables[0], params=params(tmp_path), largest_slice=True, jobs=1)
    extract(muscles, tables[1], body_composition="muscle=all", jobs=1)
    recipe = {"final": "nomogram", "learners": {}, "selection": {"force": ["muscle_area_cm2"]}}
    results = train(tables, outcome="LN", recipe=recipe, ignore="slice_*", jobs=1)
    save(results.predictor, tmp_path / "model.zip")
    model = load(tmp_path / "model.zip")
    assert MEAN in model.by_name and form_with_scans(model).regions == ("tumour", "muscle")
    assert "a row for each of: tumour, muscle\n" in describe_inputs(model, FINAL)

    expected = results.tables["predictions"].query("set == 'test' and model == 'nomogram'").set_index("ID")["risk"]
    typed = pd.read_csv(tables[1])[["ID", *model.body_inputs]]
    extract(tumours, tmp_path / "plain.csv", params=tmp_path / "few.yaml", jobs=1)
    for given in ([scans], [tumours, muscles], [tumours, typed], tables, [tmp_path / "plain.csv", tables[1]]):
        found = predict(model, given, extrapolate=True, jobs=1).set_index("ID")["risk"]
        np.testing.assert_allclose(found[expected.index], expected, rtol=1e-9)
    with pytest.raises(InputError, match="has no Region muscle"):
        predict(model, tumours)
    with pytest.raises(InputError, match="has no Region tumour"):
        predict(model, scans.replace({"Tumour": "venous"}))
    with pytest.raises(InputError, match="name their regions and some do not"):
        train([tables[0], muscles], outcome="LN", recipe=recipe)


def test_two_hospitals_are_told_which_addition_only_one_has():
    one = pd.DataFrame({"ID": ["A"], MEAN: 1.5})
    other = one.assign(ID="B", **{f"deep_000{number}": 0.5 for number in range(1, 5)})
    with pytest.raises(InputError, match="they differ in deep_0001"):
        inspect([one, other])
