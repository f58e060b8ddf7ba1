"""Every table that results can hold, with its columns. docs/study/result-tables.md lists the same for users."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

import pandas as pd


@dataclass(frozen=True)
class ResultTable:
    """The declaration of one table. Names of columns are separated by spaces."""

    columns: str
    description: str
    optional: str = ""  # columns that only some runs have; * stands for an endpoint's horizon or level
    one_column_for: str = ""  # what the further columns stand for, if the user's data name them

    def mismatch(self, table: pd.DataFrame) -> list[str]:
        """Return the declared columns that the table lacks, then its columns that are not declared."""
        required = self.columns.split()
        lacking = [column for column in required if column not in table.columns]
        if self.one_column_for:
            return lacking
        allowed = [*required, *self.optional.split()]
        return lacking + [column for column in table.columns if not any(fnmatchcase(column, name) for name in allowed)]


# By the name of its file under tables/, which is also its key in `Results.tables`.
RESULT_TABLES = {
    # Patients.
    "flow": ResultTable("step patients", "The steps from the rows read to the patients analysed."),
    "left-out": ResultTable("ID reason", "Each patient who was excluded, or could not be analysed."),
    "sets": ResultTable(
        "set patients events",
        "The training set, then the test sets. Rows are counted too if a patient has several.",
        optional="rows non_events",
    ),
    "columns": ResultTable(
        "column read_as unit missing at_limit role reason", "How each column but the features and the ID was read."
    ),
    "skipped": ResultTable("column reason", "The recipe's extras, subgroups and comparators that the tables lack."),
    "scanners": ResultTable(
        "fact value set patients", "The maker, model, kVp, kernel and slice thickness that the scans state."
    ),
    "baseline-by-outcome": ResultTable(
        "variable summary missing test p smd",
        "The clinical variables in patients with and without the event, or at each level of an ordered outcome.",
        one_column_for="group",
    ),
    "baseline-by-set": ResultTable(
        "variable summary missing test p smd", "The clinical variables in each set.", one_column_for="set"
    ),
    "baseline-by-column": ResultTable(
        "variable summary missing test p smd",
        "The clinical variables at each level of the column `supplement.baseline_by`.",
        one_column_for="level",
    ),
    "sample-size": ResultTable(
        "criterion needed patients parameters r_squared",
        "Riley's criteria for the training set of a binary outcome. The R² is Cox and Snell's.",
    ),
    # What was fitted.
    "icc": ResultTable(
        "feature icc lower upper patients", "Agreement between readers, or perturbed copies, in training."
    ),
    "agreement": ResultTable(
        "measure region patients values least lower_quartile median upper_quartile most",
        "The spread of `dice` over the training patients, and of `icc` over the features.",
    ),
    "funnel": ResultTable("step features", "The radiomic features left after each step."),
    "rad-score": ResultTable("feature weight mean sd score", "The terms of each rad-score's formula."),
    "dense-score": ResultTable(
        "feature weight mean sd fill knot_1 knot_2 score",
        "The terms of each dense score's formula. The mean and SD are those of a feature's place among its knots.",
        optional=" ".join(f"knot_{number}" for number in range(3, 11))
        + " linear_weight linear_mean linear_sd linear_limit",
    ),
    "correlations": ResultTable(
        "feature", "Pearson's r in training between the rad-score's heaviest features.", one_column_for="feature"
    ),
    "selection-frequency": ResultTable(
        "input folds share selected",
        "How many folds used each input in any model but the blend, and whether the whole training set did.",
    ),
    "selections": ResultTable(
        "input folds share selected selection",
        "The same for each selection that took place: `rad-score`, `nomogram` or `learners`. It omits forced inputs.",
    ),
    "clinical-selection": ResultTable(
        "variable univariable_p multivariable_p kept",
        "Both steps' likelihood-ratio tests, and whether the nomogram holds the variable.",
    ),
    "odds-ratios": ResultTable(
        "term odds_ratio lower upper p",
        "The nomogram's adjusted odds ratios. Those of ordered levels are common to all thresholds.",
    ),
    "odds-ratios-side-by-side": ResultTable(
        "variable term univariable_odds_ratio univariable_lower univariable_upper univariable_p "
        "multivariable_odds_ratio multivariable_lower multivariable_upper multivariable_p",
        "Each candidate's odds ratios in training: alone, and in the nomogram. Separated levels take a ridge penalty "
        "where a binary outcome takes Firth's correction.",
        optional="univariable_firth univariable_ridge",
    ),
    "hazard-ratios": ResultTable(
        "term hazard_ratio lower upper p", "For survival, the nomogram's adjusted hazard ratios."
    ),
    "hazard-ratios-side-by-side": ResultTable(
        "variable term univariable_hazard_ratio univariable_lower univariable_upper univariable_p univariable_firth "
        "multivariable_hazard_ratio multivariable_lower multivariable_upper multivariable_p",
        "For survival, each candidate's hazard ratios in training: alone, and in the nomogram.",
    ),
    "proportional-hazards": ResultTable(
        "variable chi_square df p p_holm",
        "The score test that each input of the nomogram, and last all of them, has one effect at all times.",
    ),
    "proportional-odds": ResultTable(
        "variable chi_square df p p_holm",
        "The likelihood-ratio test that each input, and last all of them, has one effect at all thresholds.",
    ),
    "equation": ResultTable(
        "model kind input level weight log_offset fill fill_level",
        "The terms of the nomogram and, if it is linear, the final model, with any thresholds or baseline survival.",
    ),
    "equation-inputs": ResultTable(
        "input derived_as least floor cap most",
        "The limits of the equations' inputs and features, and how any were derived.",
    ),
    "equation-scores": ResultTable(
        "score feature weight mean sd fill",
        "The terms of each score that the equations take.",
        optional="linear_weight linear_mean linear_sd linear_limit",
        one_column_for="knot",
    ),
    "equation-sites": ResultTable(
        "site feature shift scale", "ComBat's line for each site and feature in the equations."
    ),
    "nomogram-points": ResultTable(
        "input value points", "The points of each input's values, then the total points of round risks."
    ),
    "printed-points": ResultTable("input value points", "The same for the model that nomogram.pdf draws."),
    "learner-funnel": ResultTable("step inputs", "The learners' inputs left after each step."),
    "top-k": ResultTable(
        "inputs auc lower upper log_loss chosen accuracy precision recall f1",
        "Cross-validated performance by the number of top inputs. The cut-off is the prevalence.",
    ),
    "importances": ResultTable(
        "model input importance relative", "Each learner's own measure of its inputs' importance."
    ),
    "resampling": ResultTable("step non_events events", "The learners' training rows `before` and `after` resampling."),
    "tuned": ResultTable("model setting value", "The settings that the random search chose."),
    # Performance.
    "metrics": ResultTable(
        "model set metric value lower upper",
        "Every metric, as the mean over any repeats, and empty where undefined. Those at the cut-off are under "
        "`cv-selected` rather than `cv`.",
        optional="recipe",
    ),
    "predictions": ResultTable(
        "ID set model outcome risk",
        "Each patient's risk under each model, in the first of any repeats. Only cross-validation has a fold.",
        optional="source fold recipe time score risk_*",
    ),
    "predictions-by-repeat": ResultTable(
        "ID repeat fold model outcome risk",
        "The out-of-fold risks of every repeat.",
        optional="source time score risk_*",
    ),
    "confusion": ResultTable(
        "model set cutoff tn fp fn tp chi_square p", "The counts at each model's cut-off, in the first of any repeats."
    ),
    "apparent-metrics": ResultTable(
        "model set metric value lower upper",
        "Every metric in the patients that the model was fitted on, as the set `apparent`. It is optimistic.",
    ),
    "apparent-predictions": ResultTable(
        "ID set model outcome risk", "The risks behind `apparent-metrics`.", optional="source time score risk_*"
    ),
    "apparent-confusion": ResultTable(
        "model set cutoff tn fp fn tp", "The apparent counts at each model's cross-validated cut-off."
    ),
    "hosmer-lemeshow": ResultTable(
        "model set chi_square df p", "The test of calibration, in the first of any repeats."
    ),
    "net-benefit": ResultTable(
        "model set threshold value lower upper",
        "The net benefit of each model, and of `treat-all`.",
        optional="endpoint",
    ),
    "horizons": ResultTable(
        "set horizon endpoint events censored at_risk judged median_follow_up",
        "The patients with the event by each horizon, censored by then, and followed beyond it. A horizon that is not "
        "`judged` has no metrics or curves in that set.",
    ),
    "risk-groups": ResultTable(
        "set model group patients events median lower upper",
        "The median survival of the groups below (`low`) and at or above (`high`) the cut-off. It is empty if it was "
        "not reached.",
    ),
    "kaplan-meier": ResultTable(
        "set model group time at_risk events censored survival lower upper",
        "Each risk group's curve, with Greenwood's log-log limits. It counts the rows at risk just before each time.",
    ),
    "numbers-at-risk": ResultTable(
        "set model group horizon events censored at_risk survival lower upper restricted_mean",
        "Each risk group at each horizon. Its survival and mean time free of the event need enough patients at risk.",
    ),
    "log-rank": ResultTable(
        "set model chi_square p hazard_ratio lower upper",
        "The high-risk group against the low-risk one. It is empty without both groups and five events.",
    ),
    "follow-up": ResultTable(
        "set patients followed events median_follow_up",
        "With --follow-up, the patients who have a time and a status. The four tables above are then of these.",
    ),
    "mean-roc": ResultTable(
        "model false_positive_rate sensitivity lower upper",
        "The mean ROC curve over the folds of every repeat, and one SD either side.",
    ),
    "bootstrap-auc": ResultTable("set resample auc", "The final model's AUC in each resample of the patients."),
    "comparisons": ResultTable(
        "set question model against auc_difference lower upper p p_holm",
        "Differences in AUC or, unless the outcome is binary, in the C-index. Holm's correction is "
        "within a set and question.",
    ),
    "comparisons-uno": ResultTable(
        "set question model against auc_difference lower upper p p_holm",
        "For survival, the same differences in each test set by Uno's C.",
    ),
    "added-value": ResultTable(
        "set score baseline auc_with auc_without auc_difference lower upper p p_holm",
        "What each score adds to the baseline's scores with the clinical variables: the AUC or C-index of the blend "
        "with and without it. Holm's correction is within a set.",
    ),
    "predicted-levels": ResultTable(
        "set outcome predicted patients",
        "For ordered levels, the final model's most probable level against the true one, in the first of any repeats.",
    ),
    "reclassification": ResultTable(
        "set model against metric value lower upper",
        "The NRI and IDI of the final model and the nomogram over the simple models.",
    ),
    "subgroups": ResultTable(
        "set subgroup patients events model metric value lower upper", "The final model's metrics in each subgroup."
    ),
    "subgroup-confusion": ResultTable(
        "set subgroup cutoff tn fp fn tp chi_square p", "The final model's counts at its cut-off in each subgroup."
    ),
    "subgroup-roc": ResultTable(
        "set subgroup false_positive_rate sensitivity", "The final model's ROC curve in each subgroup."
    ),
    "subgroup-predictions": ResultTable(
        "set subgroup ID outcome risk",
        "The final model's risks in each subgroup of some cases and all controls.",
        optional="source time score risk_*",
    ),
    "comparators": ResultTable(
        "set comparator patients events auc_difference lower upper p p_holm",
        "The final model's AUC minus that of a single column.",
    ),
    "comparator-roc": ResultTable(
        "set comparator false_positive_rate sensitivity", "The ROC curve of each single column."
    ),
    "comparator-errors": ResultTable(
        "set comparator level tn fp fn tp", "The final model's counts at each value of a comparator that has 3 to 15."
    ),
    "comparator-metrics": ResultTable(
        "set comparator patients events model metric value lower upper",
        "The metrics of the final model and of a single column, in the same patients.",
    ),
    # Further checks.
    "splits": ResultTable(
        "seed model set metric value lower upper final",
        "The metrics on each further split, with the model that it chose.",
    ),
    "splits-summary": ResultTable(
        "model set metric mean sd splits", "Each metric over the splits on which it is defined."
    ),
    "splits-confusion": ResultTable(
        "seed model set cutoff tn fp fn tp chi_square p", "The counts at the cut-off on each further split."
    ),
    "splits-roc": ResultTable(
        "seed set model false_positive_rate sensitivity", "The ROC curves on each further split."
    ),
    "variants": ResultTable(
        "variant model set metric value lower upper final",
        "The metrics under each variant of the recipe, with the model that it chose.",
    ),
    "variants-roc": ResultTable(
        "variant set model false_positive_rate sensitivity",
        "The ROC curves under the variants that keep the study's split.",
    ),
    "permutations": ResultTable(
        "permutation final",
        "The cross-validated AUC or C-index under each shuffle of the outcomes.",
        optional="auc c_index",
    ),
    "permutation-test": ResultTable(
        "permutations as_good p null_mean null_95th within_sites",
        "The true outcomes' AUC or C-index against the shuffled ones'.",
        optional="auc c_index",
    ),
    "optimism": ResultTable(
        "model draws apparent in_draw in_training optimism value lower upper",
        "Harrell's bootstrap. The value is the corrected AUC.",
    ),
    "sites": ResultTable(
        "set site patients events prevalence model metric value lower upper",
        "The metrics at each site, also as the set `site-left-out`.",
    ),
    "within-sites": ResultTable(
        "set sites patients events model value lower upper from_sites from_sites_lower from_sites_upper",
        "The AUC or C-index among patients of the same site, and what pooling the sites adds.",
    ),
    "predictions-site-left-out": ResultTable(
        "ID site final model outcome risk",
        "Each patient's risk from the other sites, with the model that they chose.",
        optional="source time score risk_*",
    ),
    # Explanations.
    "shap-importance": ResultTable(
        "model input mean_abs_shap share cumulative_share method",
        "Each input's mean absolute Shapley value on the score's scale, exact or sampled.",
    ),
    "shap-values": ResultTable(
        "ID set model input shap base", "Each explained patient's Shapley values.", optional="source"
    ),
    "shap-stack": ResultTable("learner mean_abs_shap share cumulative_share", "Each learner's part in the stack."),
    "shap-without-derived": ResultTable(
        "input mean_abs_shap share cumulative_share method",
        "As `shap-importance`, for the final model fitted again without the derived columns.",
    ),
    "interactions": ResultTable(
        "model input with mean_abs_interaction friedman_h",
        "The interaction of each pair of inputs, on the score's scale and as Friedman's H.",
    ),
    # Validation.
    "transport": ResultTable(
        "metric value lower upper stored stored_lower stored_upper change change_lower change_upper",
        "The final model's figures here, those that its file stores, and the change.",
    ),
    "range-metrics": ResultTable(
        "selection patients events metric value lower upper",
        "The final model without (`within-range`) and with (`all`) the patients far outside its known range.",
    ),
    "shift": ResultTable(
        "input role level training_mean training_sd mean sd shift marked training_missing missing outside_range "
        "training_median median robust_shift ratio",
        "Each input, score and feature, in training and here. A level's mean is its share.",
    ),
    "net-benefit-at-cutoff": ResultTable(
        "model cutoff against value lower upper", "The gain over `treat-none` and `treat-all` at the stored cut-off."
    ),
    "recalibration": ResultTable("model intercept slope cutoff new_cutoff", "The update of each model's score."),
    "recalibration-metrics": ResultTable(
        "model set metric value lower upper", "The updated models' metrics, in cross-validation."
    ),
    "recalibration-predictions": ResultTable(
        "ID fold model outcome risk",
        "Each patient's risk from an update fitted without them.",
        optional="source time score risk_*",
    ),
    # Recipes compared.
    "recipes": ResultTable("recipe final chosen", "Each recipe's final model, and whether the folds chose it."),
    "recipe-comparisons": ResultTable(
        "set recipe against auc_difference lower upper p p_holm",
        "Each pair of recipes' final models. The one that is ahead in cross-validation comes first.",
    ),
}


def check_tables(tables: Mapping[str, pd.DataFrame]) -> None:
    """Warn of each table that departs from `RESULT_TABLES`.

    The tests turn this warning into an error. For a user it stays a warning, since the study's figures are unharmed.
    """
    for name, table in tables.items():
        if name not in RESULT_TABLES:
            warnings.warn(f"RESULT_TABLES does not declare the table {name}.", stacklevel=2)
        elif columns := RESULT_TABLES[name].mismatch(table):
            warnings.warn(f"RESULT_TABLES and the table {name} differ in the columns {columns}.", stacklevel=2)
