# Stage I against II-III from blood tests: 25 derived columns, SHAP selection, SMOTEENN and eleven learners.
# The study: 434 patients, reported test AUC 0.98. It resampled and selected before splitting, with which pure noise
# does as well. Here both happen within each fold, and risks are recalibrated afterwards.
extras: [lab-ratios]
design: {test_share: 0.2}
clinical:
  most_missing: 0.4
  imputation: knn           # before the ratios; medians stand in without --keep-rows
  neighbours: 5
selection:
  shap_above_median: true
  top_k: [5, 9, 15, 30]     # the study kept nine
learners:
  use: [logistic, decision-tree, knn, svm, mlp, adaboost, extra-trees, random-forest, xgboost, lightgbm, catboost]
  options:
    catboost: {iterations: 250, learning_rate: 0.05, depth: 4}  # the study's size comes with --thorough
  resampling: smoteenn
explanations: {without_derived: true}
supplement: {mean_roc: true, bootstrap_auc: true, baseline_by: stage}
final: catboost
variants:                   # their folds set only the cut-offs, and change no AUC in the test set
  without derived columns: {design: {folds: 2, repeats: 1}, selection: {start: measured}}
  "8:2 without resampling": {design: {folds: 2, repeats: 1}, learners: {resampling: null}}
  "7:3": {design: {folds: 2, repeats: 1, test_share: 0.3}}
  "7:3 without resampling": {design: {folds: 2, repeats: 1, test_share: 0.3}, learners: {resampling: null}}
  "6:4": {design: {folds: 2, repeats: 1, test_share: 0.4}}
  "6:4 without resampling": {design: {folds: 2, repeats: 1, test_share: 0.4}, learners: {resampling: null}}
thorough:
  design: {folds: 10, repeats: 10}
  selection: {top_k: [5, 6, 7, 8, 9, 10, 12, 15, 20, 25, 30]}
  learners:
    options:
      catboost: {iterations: 500, learning_rate: 0.05, depth: 6}
