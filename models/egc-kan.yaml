# Early cancer from the Kyoto score and a consultation: a Kolmogorov-Arnold network against five tuned learners.
# The study: 1,999 patients, eight categorical inputs, reported mean AUC 0.76 over five splits.
extras: [kyoto-score, age-and-bmi-bands]
design:
  test_share: 0.2
  split_seeds: [256, 468, 592, 735, 814]
  cross_validate_splits: false  # with the model and its cut-off named, folds change no test figure
clinical: {ordered_as: one-hot}
learners:
  use: [logistic, svm, kan, adaboost, extra-trees, random-forest]
  resampling: weighted      # to 1:1, within each fold; risks are recalibrated afterwards
  search: {draws: 4, folds: 3}
final: kan
evaluation:
  cutoff: prevalence        # the study's 0.5 after balancing
  comparators: [Kyoto score]
variants:
  untuned: {learners: {search: null}}
thorough:
  learners:
    search: {draws: 15, folds: 10}
