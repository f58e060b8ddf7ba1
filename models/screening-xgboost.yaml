# Cancer against precancerous disease from routine tests: L1 selection and a tuned XGBoost, against tumour markers.
# The study: 4,400 patients, reported AUC 0.901, 0.907 and, externally, 0.875.
tables: {repeated: average}
extras: [marker-limits]
design: {test_share: 0.2, validation_share: 0.2}
clinical: {most_missing: 0.3, imputation: median}
selection:
  correlation_limit: 0.9    # of a pair, the one closer to the outcome stays
  l1_c: 1
  top_k: [20]
learners:
  use: [xgboost]
  search: {draws: 8, folds: 3}  # ours: tuned by cross-validation
final: xgboost
evaluation:
  cutoff: youden            # ours: fixed in training, where the study picks one for each set
  comparators: [CEA, CA19-9, CA242, CA72-4, any marker raised]
  subgroups:
    # Early is pTNM 0 or IA. A bare I could be IA or IB, so it is in neither subgroup, and the report counts it.
    early stage: {column: stage, values: ["0", Tis, IA, early], against_all_controls: true}
    advanced stage: {column: stage, values: [IB, II, III, IV, advanced], against_all_controls: true}
    CEA negative: {column: CEA raised, values: ["no"]}
    CA19-9 negative: {column: CA19-9 raised, values: ["no"]}
    CA242 negative: {column: CA242 raised, values: ["no"]}
    CA72-4 negative: {column: CA72-4 raised, values: ["no"]}
    all four markers negative: {column: any marker raised, values: ["no"]}
thorough:
  design: {repeats: 3}
  learners:
    search: {draws: 40, folds: 5}
