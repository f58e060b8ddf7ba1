# Occult peritoneal metastasis: reproducible features, independent clinical predictors, five learners and a nomogram.
# The study: 164 patients, reported test AUC 0.868 for logistic regression and 0.846 for the nomogram.
design: {test_share: 0.3}
rad_score:
  icc_above: 0.75           # ours: ICC(2,1) on the training patients who have a Mask2
  screen_p: null
  correlation: spearman     # the study prunes after the LASSO; here before it, so that the weights stay the LASSO's
  correlation_limit: 0.75
  rule: 1se
clinical:
  selection: univariable-multivariable  # ours; the study kept age and T stage
selection:                  # the learners take single features, so that SHAP reaches down to each
  start: features
  clinical: nomogram
learners:
  use: [logistic, random-forest, svm, xgboost, lightgbm]  # ours: the last three
explanations: {side_by_side: [logistic, random-forest]}
supplement: {apparent_curves: true}
final: nomogram
thorough:
  design: {repeats: 10}
  evaluation: {optimism_draws: 200}
