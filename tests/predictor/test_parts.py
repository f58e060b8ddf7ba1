import datetime
import subprocess
import sys

import numpy as np
import pytest
from pydantic import ValidationError

from radiomics_pipeline.learn.learners import fit_learners
from radiomics_pipeline.predictor import Coding, Input, Model, OutcomeLabels, Predictor, load, save
from radiomics_pipeline.predictor.parts import Trees
from radiomics_pipeline.recipe.learner_registry import LEARNERS
from radiomics_pipeline.recipe.learners import LearnerSettings
from radiomics_pipeline.runtime.errors import InputError

X = np.random.default_rng(0).normal(size=(90, 2))
CODINGS = (Coding(input="a", fill=0), Coding(input="b", fill=0))
TREE = {
    "output": "risk",
    "roots": [0],
    "column": [0, -1, 1, -1, -1],
    "threshold": [0.1, 0, 2, 0, 0],
    "left": [1, -1, 3, -1, -1],
    "right": [2, -1, 4, -1, -1],
    "value": [0, 0.1, 0, 0.5, 0.9],
}


@pytest.fixture(scope="module")
def parts():
    options = {name: {"n_estimators": 5} for name, learner in LEARNERS.items() if "n_estimators" in learner.options}
    settings = LearnerSettings(use=list(LEARNERS), options=options, ensembles=["hard-vote", "soft-vote", "stacking"])
    rows, y = np.arange(len(X)), (X.sum(axis=1) > 0).astype(float)
    return fit_learners(X, y, rows % 2, settings, seed=0, groups=rows, categorical=np.zeros(2, bool)).parts


def predictor(parts):
    models = {name: Model(codings=CODINGS, part=part) for name, part in parts.items()}
    return Predictor(
        outcome=OutcomeLabels(name="event", positive="1", negative="0"),
        inputs=(Input(name="a"), Input(name="b")),
        models=models | {"nomogram": models["logistic"]},
        final="stacking",
        patients=90,
        events=45,
        trained=datetime.date(2026, 1, 1),
    )


def test_every_part_survives_saving(parts, tmp_path):
    saved = predictor(parts)
    save(saved, tmp_path / "model.zip")
    loaded = load(tmp_path / "model.zip")
    assert loaded.fingerprint == saved.fingerprint
    for name, part in parts.items():
        np.testing.assert_array_equal(loaded.model(name).risk({"a": X[:, 0], "b": X[:, 1]}, len(X)), part.risk(X))


def test_a_saved_model_predicts_without_any_learner_library(parts, tmp_path):
    save(predictor(parts), tmp_path / "model.zip")
    script = (
        "import sys, numpy; from radiomics_pipeline.predictor import load;"
        "load(sys.argv[1]).model('final').part.risk(numpy.zeros((1, 2))); print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script, tmp_path / "model.zip"], capture_output=True, check=True)
    assert not {b"sklearn", b"scipy", b"xgboost", b"lightgbm", b"catboost"} & set(done.stdout.split())


def test_a_risk_does_not_depend_on_the_other_patients(parts):
    many = np.tile(X, (40, 1))
    for name, part in parts.items():
        assert part.risk(X[:0]).shape == (0,)
        np.testing.assert_allclose(part.risk(many)[-1:], part.risk(X[-1:]), atol=1e-12, err_msg=name)


def test_only_neighbours_kernels_and_their_ensembles_need_rows(parts):
    needing = [name for name, part in parts.items() if part.needs_rows]
    assert needing == ["knn", "svm", "hard-vote", "soft-vote", "stacking"]


def test_a_row_at_a_threshold_goes_left():
    rows = np.array([[0.1, 9], [np.nextafter(0.1, 1), 2], [1, np.nextafter(2, 3)]])
    assert Model(codings=CODINGS, part=Trees(**TREE)).part.risk(rows).tolist() == [0.1, 0.5, 0.9]


@pytest.mark.parametrize(
    "damage",
    [
        {"left": [1, -1, 0, -1, -1]},
        {"left": [1, -1, 5, -1, -1]},
        {"left": [1, -1, -1, -1, -1]},
        {"left": [1, -1, 4, -1, -1]},
        {"left": [1, -1, 2, -1, -1], "right": [3, -1, 4, -1, -1]},
        {"left": [1.0, -1, 3, -1, -1]},
        {"column": [2, -1, 1, -1, -1]},
        {"column": [-2, -1, 1, -1, -1]},
        {"roots": [0, 0]},
        {"roots": [-5]},
        {"roots": []},
        {"roots": 0},
        {"value": [0.1]},
    ],
)
def test_a_damaged_tree_is_refused(damage):
    with pytest.raises(ValidationError, match="damaged"):
        Model(codings=CODINGS, part=Trees(**TREE | damage))


def test_any_array_of_the_wrong_shape_is_refused(parts):
    for name, part in parts.items():
        assert not part.accepts(0), name
        arrays = {}
        description = Model(codings=CODINGS, part=part).model_dump(mode="json", context=arrays)
        for key, array in arrays.items():
            for wrong in (np.concatenate([array, array]), array[None], array[:0], array.flat[0]):
                with pytest.raises(ValidationError, match="damaged"):
                    Model.model_validate(description, context=arrays | {key: wrong})


def test_loading_a_damaged_model_says_what_to_do(parts, tmp_path):
    whole = predictor(parts)
    cycle = Model.model_construct(codings=CODINGS, part=Trees(**TREE | {"left": [1, -1, 0, -1, -1]}))
    save(whole.model_copy(update={"models": whole.models | {"stacking": cycle}}), tmp_path / "model.zip")
    with pytest.raises(InputError, match=r"not a whole model file \(models.stacking: .*damaged"):
        load(tmp_path / "model.zip")
