"""One options class serves each command's function and its command line."""

import inspect
import pickle
import pydoc
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import yaml
from cohorts import signal_cohort
from typer.testing import CliRunner

import radiomics_pipeline
from radiomics_pipeline import InputError, extract, predict, train, validate
from radiomics_pipeline.cli import app
from radiomics_pipeline.commands.options.extracting import ExtractOptions
from radiomics_pipeline.commands.options.training import InspectOptions, TrainOptions
from radiomics_pipeline.commands.outputs.study_files import claim_study
from radiomics_pipeline.recipe import Recipe

POSITIONAL = {
    "demo": ["output"],
    "extract": ["manifest", "output"],
    "inspect": ["tables"],
    "train": ["tables"],
    "compare": ["tables"],
    "predict": ["model_file", "tables", "output"],
    "validate": ["model_file", "tables"],
    "presets": ["name"],
}
ARGUMENTS = {"manifest", "tables", "model_file", "name"}


@pytest.fixture(scope="module")
def cohort():
    return signal_cohort(patients=80, features=3)[["ID", "LN", "Age", "cT"]]


@pytest.fixture(scope="module")
def model(cohort):
    return train(cohort, outcome="LN", recipe={"design": {"folds": 2}}, jobs=1).predictor


@pytest.mark.parametrize("name", POSITIONAL)
def test_the_function_and_the_command_line_show_the_same_options(name):
    function = getattr(radiomics_pipeline, name)
    parameters = inspect.signature(function).parameters
    assert [key for key, item in parameters.items() if item.kind != item.KEYWORD_ONLY] == POSITIONAL[name]
    assert all(f"    {key}: " in pydoc.render_doc(function) for key in parameters)
    shown = CliRunner().invoke(app, [name, "--help"]).output
    flags = {line.split("--")[1].split()[0] for line in shown.splitlines() if line.startswith("  -")}
    unlisted = {"run", "jobs"} if name == "inspect" else {"run"}
    assert flags - {"help"} == {key.replace("_", "-") for key in parameters.keys() - ARGUMENTS - unlisted}


def test_inspect_takes_nothing_that_train_does_not():
    assert InspectOptions.model_fields.keys() < TrainOptions.model_fields.keys()


@pytest.mark.parametrize(("arguments", "heavy"), [(["--help"], "pydantic"), (["train", "--help"], "numpy")])
def test_help_loads_no_heavy_library(arguments, heavy):
    command = [sys.executable, "-X", "importtime", "-m", "radiomics_pipeline", *arguments]
    lines = subprocess.run(command, capture_output=True, check=True, text=True).stderr.splitlines()
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}
    assert "typer" in loaded and not loaded & {heavy, "pandas"}


@pytest.mark.parametrize("arguments", ["extract a.csv", "train a.csv --outcome LN", "validate m a.csv --outcome LN"])
def test_the_command_line_needs_an_output(arguments):
    done = CliRunner().invoke(app, arguments.split())
    assert done.exit_code == 2 and "Missing option '--output' / '-o'" in done.output


def test_values_are_taken_as_people_give_them(tmp_path):
    given = {"positive": np.int64(1), "ignore": pd.Index(["a", "b"]), "missing": None, "seed": np.int64(3)}
    options = TrainOptions.checked({"tables": "a.csv", "outcome": 0, "params": tmp_path, **given})
    assert (options.tables, options.outcome, options.params) == (["a.csv"], "0", str(tmp_path))
    assert (options.positive, options.ignore, options.missing, options.seed) == (["1"], ["a", "b"], [], 3)
    assert ExtractOptions.checked({"manifest": "a.csv", "label": np.uint8(2)}).label == "2"


def test_options_survive_json():
    options = TrainOptions.checked({"tables": ["a.csv"], "outcome": "LN", "output": "study", "ignore": "pT"})
    assert TrainOptions.model_validate_json(options.model_dump_json()) == options
    assert TrainOptions.model_json_schema()["required"] == ["tables", "outcome"]


def test_a_wrong_call_is_a_type_error(cohort):
    with pytest.raises(TypeError, match=r"train\(\) .*'sead'"):
        train(cohort, outcome="LN", sead=1)
    with pytest.raises(TypeError, match="outcome"):
        train(cohort)


def option_at_fault(function, *arguments, **options):
    with pytest.raises(InputError) as caught:
        function(*arguments, **options)
    return pickle.loads(pickle.dumps(caught.value)).option


@pytest.mark.parametrize(
    ("option", "value"),
    [
        *[(name, "absent") for name in ("outcome", "recipe", "engine", "id", "split", "patient", "site", "tables")],
        *[(name, "absent") for name in ("ignore", "predictors", "radiomics", "positive", "negative", "params")],
        *[("jobs", 0), ("jobs", "many"), ("seed", -1), ("permutations", -1), ("recipe", 5), ("tables", [])],
        *[("output", __file__), ("outcome", None)],
    ],
)
def test_train_names_the_option_at_fault(cohort, option, value):
    assert option_at_fault(train, **{"tables": cohort, "outcome": "LN", option: value}) == option


@pytest.mark.parametrize(
    ("option", "value"),
    [("rim", 0), ("rim_range", (9, 1)), ("rim_range", 5), ("params", "absent"), ("output", "f.txt"), ("manifest", 3)],
)
def test_extract_names_the_option_at_fault(option, value):
    manifest = pd.DataFrame({"ID": ["a"], "Image": ["a.nii"], "Mask": ["m.nii"]})
    assert option_at_fault(extract, **{"manifest": manifest, "rim": 3, option: value}) == option


def test_applying_a_model_names_the_option_at_fault(cohort, model):
    assert option_at_fault(predict, "absent.zip", cohort) == "model_file"
    assert option_at_fault(predict, model, cohort, model="absent") == "model"
    assert option_at_fault(validate, model, cohort, outcome="absent") == "outcome"
    assert option_at_fault(validate, model, cohort, outcome="LN", subgroup="absent") == "subgroup"


def test_none_takes_the_default_and_slips_are_named():
    table = signal_cohort(patients=60, features=3)
    assert len(radiomics_pipeline.inspect(table, outcome="LN", recipe=None, missing=None)) == table.shape[1]
    for option, value in [("missing", {"Age": 60}), ("run", print)]:
        with pytest.raises(radiomics_pipeline.InputError) as refusal:
            radiomics_pipeline.inspect(table, **{option: value})
        assert refusal.value.option == option


def test_a_study_is_repeated_from_a_record_that_lacks_newer_keys(tmp_path):
    recipe, record = Recipe.load("opm-nomogram"), tmp_path / "recipe.yaml"
    settings = recipe.model_dump(mode="json")
    del settings["rad_score"]["icc_if_read_twice"]
    text = yaml.safe_dump(settings, sort_keys=False)
    record.write_text(text)
    claim_study(tmp_path, [], record, recipe)
    record.write_text(f"# My own notes.\n{text}")
    with pytest.raises(radiomics_pipeline.InputError, match="would be overwritten"):
        claim_study(tmp_path, [], record, recipe)
