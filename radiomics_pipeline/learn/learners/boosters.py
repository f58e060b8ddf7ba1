"""XGBoost, LightGBM and CatBoost, each through its own interface and on one thread."""

import json
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from radiomics_pipeline.learn.learners.learner import FittedLearner, Options, Training
from radiomics_pipeline.learn.learners.nodes import Bins, Nodes, Splits
from radiomics_pipeline.predictor.parts import logistic
from radiomics_pipeline.predictor.parts.trees import LEAF, Trees
from radiomics_pipeline.predictor.record import Floats


def xgboost_matrix(bins: Bins, x: Floats, y: Floats | None = None, weights: Floats | None = None) -> Any:
    """The rows [patients, columns] as XGBoost takes them, with each value replaced by its bin."""
    from xgboost import DMatrix

    return DMatrix(bins.apply(x), y, weight=weights, nthread=1)


def xgboost_booster(bins: Bins, training: Training, options: Options) -> Any:
    """XGBoost's own booster, trained on one thread and starting from the model without inputs."""
    from xgboost import train

    fixed: Options = {"nthread": 1, "verbosity": 0, "seed": training.seed}
    chosen = dict(options)
    rounds = chosen.pop("n_estimators")
    if (outcome := training.non_binary) is None:
        fixed |= {"objective": "binary:logistic", "base_score": np.average(training.y, weights=training.weights)}
        return train(fixed | chosen, xgboost_matrix(bins, training.x, training.y, training.weights), rounds)

    # XGBoost's own Cox loss depends on the order of rows whose times are tied, and it has none for ordered levels.
    def objective(score: Floats, _: Any) -> tuple[Floats, Floats]:
        gradient, curvature = outcome.score_derivatives(score.astype(float))
        return -gradient, curvature

    return train(fixed | {"base_score": 0.0} | chosen, xgboost_matrix(bins, training.x), rounds, obj=objective)


def xgboost(training: Training, options: Options) -> FittedLearner:
    """Fit XGBoost's boosted trees."""
    bins = Bins(training.x)
    booster = xgboost_booster(bins, training, options)

    def predicted(x: Floats) -> Floats:
        return booster.predict(xgboost_matrix(bins, x)).astype(float)

    if training.non_binary is None:
        prevalence = np.average(training.y, weights=training.weights)
        intercept = np.log(prevalence / (1 - prevalence))
    else:
        intercept = -predicted(training.x).mean()

    def risks(x: Floats) -> Floats:
        return predicted(x) if training.non_binary is None else logistic(intercept + predicted(x))

    def export() -> Trees:
        return bins.part(xgboost_trees(booster, lambda bound: np.ceil(bound) - 1), "log-odds", intercept)

    def gains() -> Floats:
        gain = booster.get_score(importance_type="total_gain")
        return np.array([gain.get(f"f{column}", 0.0) for column in range(len(bins.edges))])

    return FittedLearner(risks, export, gains)


def xgboost_trees(booster: Any, last_below: Callable[[Floats], Any]) -> list[Nodes]:
    """Read a booster's trees. `last_below` gives the largest value that a column can have below each bound."""
    trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
    return [_xgboost_nodes(tree, last_below) for tree in trees]


def _xgboost_nodes(tree: dict[str, Any], last_below: Callable[[Floats], Any]) -> Nodes:
    column, left, right = (np.array(tree[key]) for key in ("split_indices", "left_children", "right_children"))
    # One field holds a leaf's value, or the bound that rows on the left are strictly below.
    conditions = np.array(tree["split_conditions"], dtype=float)
    return Nodes(column, last_below(conditions), left, right, conditions)


def lightgbm(training: Training, options: Options) -> FittedLearner:
    """Fit LightGBM's boosted trees."""
    from lightgbm import Dataset, train

    bins, chosen = Bins(training.x), dict(options)
    rounds = chosen.pop("n_estimators")
    fixed = {"objective": "binary", "num_threads": 1, "verbosity": -1, "seed": training.seed, "subsample_freq": 1}
    fixed |= {"deterministic": True, "force_col_wise": True, "min_data_in_bin": 1, "feature_pre_filter": False}
    booster = train(fixed | chosen, Dataset(bins.apply(training.x), training.y, weight=training.weights), rounds)
    return FittedLearner(
        lambda x: np.asarray(booster.predict(bins.apply(x), num_threads=1)),
        lambda: lightgbm_part(booster, bins),
        lambda: booster.feature_importance("gain"),
    )


def lightgbm_part(booster: Any, splits: Splits) -> Trees:
    """Export a LightGBM booster."""
    return splits.part([_lightgbm_nodes(t["tree_structure"]) for t in booster.dump_model()["tree_info"]], "log-odds")


def _lightgbm_nodes(root: dict[str, Any]) -> Nodes:
    queue, rows = [root], []
    for node in queue:
        if "leaf_value" in node:
            rows.append((LEAF, 0.0, LEAF, LEAF, node["leaf_value"]))
        else:
            rows.append((node["split_feature"], node["threshold"], len(queue), len(queue) + 1, 0.0))
            queue += [node["left_child"], node["right_child"]]
    return Nodes(*map(np.array, zip(*rows, strict=True)))


def catboost(training: Training, options: Options) -> FittedLearner:
    """Fit CatBoost's boosted trees."""
    from catboost import CatBoost, Pool

    bins = Bins(training.x)
    fixed = {"loss_function": "Logloss", "thread_count": 1, "logging_level": "Silent", "allow_writing_files": False}
    # Ten Newton steps a tree, the default, take most of the time and gain nothing at these learning rates.
    fixed |= {"random_seed": training.seed, "boost_from_average": True, "leaf_estimation_iterations": 1}
    booster = CatBoost(fixed | {"bootstrap_type": "Bayesian"} | options)
    booster.fit(Pool(bins.apply(training.x), training.y, weight=training.weights, thread_count=1))
    return FittedLearner(
        lambda x: booster.predict(bins.apply(x), prediction_type="Probability", thread_count=1)[:, 1],
        lambda: catboost_part(booster, bins),
        lambda: booster.get_feature_importance(type="PredictionValuesChange", thread_count=1),
    )


def catboost_part(booster: Any, splits: Splits) -> Trees:
    """Export a CatBoost model of symmetric trees."""
    # CatBoost exports only to a file. That holds thresholds and leaves, and no patient's row.
    with TemporaryDirectory() as folder:
        path = Path(folder, "catboost.json")
        booster.save_model(str(path), format="json")
        model = json.loads(path.read_bytes())
    scale, (intercept,) = model["scale_and_bias"]
    return splits.part([_catboost_nodes(tree, scale) for tree in model["oblivious_trees"]], "log-odds", intercept)


def _catboost_nodes(tree: dict[str, Any], scale: float) -> Nodes:
    """All the nodes of one level share a split. The last split sets the highest bit of a leaf's number."""
    rows = []
    for level, split in enumerate(reversed(tree["splits"] or [])):
        for node in range(2**level - 1, 2 ** (level + 1) - 1):
            rows.append((split["float_feature_index"], split["border"], 2 * node + 1, 2 * node + 2, 0.0))
    rows += [(LEAF, 0.0, LEAF, LEAF, scale * value) for value in tree["leaf_values"]]
    return Nodes(*map(np.array, zip(*rows, strict=True)))
