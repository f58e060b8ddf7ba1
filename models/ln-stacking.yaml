# Lymph-node positivity: a rad-score and clinical variables in six learners, two votes and a stack.
# The study: 277 patients after neoadjuvant chemotherapy, portal-venous CT, reported test AUC 0.859 for the stack.
# Here the learners see a cross-fitted rad-score, and the inputs are chosen in training, not on the test set.
design: {test_share: 0.3}
rad_score:
  screen: t-test
  screen_p: 0.05
  correlation: pearson
  correlation_limit: 0.9    # ours: the stronger of a pair stays
  rule: min                 # ours: binomial LASSO at lambda.min
selection:
  top_k: [3, 5, 8, 13, 20]  # by SHAP; the study kept five
learners:
  use: [random-forest, gbdt, xgboost, lightgbm, adaboost, catboost]
  ensembles: [hard-vote, soft-vote, stacking]  # ours: a logistic meta-learner on out-of-fold risks
explanations: {each_learner: true}
final: stacking
thorough:
  design: {repeats: 5}
  selection: {top_k: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 16, 20]}
