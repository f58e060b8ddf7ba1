# A shrunken blend of every input to predict with, and a sparse nomogram to print, against simpler models.
seed: 0
tables:
  repeated: refuse          # or average, where a patient has several rows of results
  types: {}                 # by column: continuous, categorical, ordered, or the levels from lowest to highest
  keep: []                  # predictors that may all but equal the outcome
derived: {}                 # such as NLR: {ratio: [neutrophil count, lymphocyte count]}
extras: []                  # lab-ratios, marker-limits, kyoto-score, age-and-bmi-bands
design:
  test_share: 0.3           # stratified by outcome
  folds: 5                  # of the cross-validation within the training set
rad_score:
  most_missing: 0.3         # features with a larger share of empty cells are left out
  icc_if_read_twice: 0.75   # with a Mask2, keep the features on which the readers agree; null keeps all
  screen_p: 0.05            # Welch's t-test; null skips it
  correlation_limit: 0.9    # of each pair with a larger |r|, the stronger stays; null skips it
  rule: min                 # lambda.min, or 1se
  least_gain: 2.0           # no rad-score unless it lowers the total held-out deviance by this much
  lasso_folds: 10
  cross_fit_folds: 5        # the nomogram learns from scores of patients that the LASSO did not see
clinical:
  most_missing: 0.5
  log_above_skewness: 2.0   # skewed markers enter as logarithms; null keeps them linear
  most_inputs: 10           # with more variables than this, or too few events, they are chosen by BIC
  events_per_coefficient: 5
blend:
  most_missing: 0.3         # of a feature's cells
  ridge: 1.0                # the dense score's ridge penalty for an average feature, as a multiple of the number of features
  lasso_z: 2.0              # its LASSO penalty, in standard errors
  folds: 5                  # the blend learns from dense scores of patients that the scores did not see
final: blend                # null takes the simplest model within one standard error of the best log loss
thorough:
  evaluation:
    optimism_draws: 200     # of Harrell's bootstrap, for the nomogram's optimism-corrected AUC
