derived:
  CEA to albumin: {ratio: [CEA, Albumin]}
  Log CA19-9: {log: CA19-9}
  Age band: {bands: Age, at: [55, 70]}
  High CEA: {threshold: CEA, at: 5.2}
learners:
  use: [logistic, decision-tree, xgboost, mlp, kan]
  ensembles: [stacking]
final: stacking
