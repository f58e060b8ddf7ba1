# Sets of derived columns that a recipe can ask for by name. Each column is made where its inputs are found.
lab-ratios:
  CEA/CA19-9: {ratio: [CEA, CA19-9]}
  CA19-9/CA72-4: {ratio: [CA19-9, CA72-4]}
  CA72-4/CEA: {ratio: [CA72-4, CEA]}
  AFP/CEA: {ratio: [AFP, CEA]}
  AFP/CA19-9: {ratio: [AFP, CA19-9]}
  AFP/CA72-4: {ratio: [AFP, CA72-4]}
  marker sum: {sum: [CEA, CA19-9, CA72-4, AFP]}
  marker mean: {mean: [CEA, CA19-9, CA72-4, AFP]}
  marker SD: {sd: [CEA, CA19-9, CA72-4, AFP]}
  neutrophils/lymphocytes: {ratio: [neutrophil count, lymphocyte count]}
  monocytes/lymphocytes: {ratio: [monocyte count, lymphocyte count]}
  RDW-CV/HCT: {ratio: [RDW-CV, HCT]}
  PLT/PDW: {ratio: [PLT, PDW]}
  APTT ratio/PT: {ratio: [APTT ratio, PT]}
  fibrinogen/APTT: {ratio: [fibrinogen, APTT]}
  D-dimer/fibrinogen: {ratio: [D-dimer, fibrinogen]}
  ApoB/ApoA1: {ratio: [ApoB, ApoA1]}
  LDL/HDL: {ratio: [LDL, HDL]}
  TG/HDL: {ratio: [TG, HDL]}
  albumin/(A/G): {ratio: [albumin, A/G]}
  ALT/AST: {ratio: [ALT, AST]}
  creatinine/urea: {ratio: [creatinine, urea]}
  Na/K: {ratio: [Na, K]}
  Cl/Na: {ratio: [Cl, Na]}
  Ca/P: {ratio: [Ca, P]}
marker-limits:
  CEA raised: {threshold: CEA, at: 5.2, unit: ng/mL, predictor: false}
  CA19-9 raised: {threshold: CA19-9, at: 39, unit: U/mL, predictor: false}
  CA242 raised: {threshold: CA242, at: 20, unit: U/mL, predictor: false}
  CA72-4 raised: {threshold: CA72-4, at: 6.9, unit: U/mL, predictor: false}
  any marker raised: {any: [CEA raised, CA19-9 raised, CA242 raised, CA72-4 raised], predictor: false}
kyoto-score:
  Kyoto score: {sum: [atrophy, intestinal metaplasia, diffuse redness, nodularity, enlarged folds], at_most: 8, replace: true}
age-and-bmi-bands:
  age band: {bands: age, at: [30, 40, 50, 60, 70], unit: years, replace: true}
  BMI band: {bands: BMI, at: [18.5, 24, 28], unit: kg/m2, replace: true}
