# The reporting guidelines, by their own numbers and in our own words. `Item` in checklist.py explains the keys.
- name: CLEAR
  file: checklist-clear
  only: radiomic
  note: "CLEAR: Kocak et al., Insights into Imaging 2023;14:75."
  items:
    1: {asks: A title that says the study uses radiomics}
    2: {asks: An abstract that can be read alone, where: answer, authors: The text; the run gives its figures}
    3: {asks: Search terms for the paper}
    4: {asks: The problem and what is known of it}
    5: {asks: Why radiomics should help}
    6: {asks: What the study set out to do}
    7: {asks: Which guidelines were followed, where: checklist, authors: A statement in the paper}
    8: {asks: "Ethics approval, consent and privacy"}
    9: {asks: Why this many patients, where: patients, needs: sample-size, authors: How the number was planned}
    10: {asks: Whether the data were gathered before or after the study was planned}
    11: {asks: "Who could enter, and who could not"}
    12: {asks: A diagram of the steps from scan to model}
    13: {asks: Where the data came from}
    14: {asks: Whether these patients appear in earlier papers}
    15: {asks: How patients were assigned to the sets, where: patients methods, needs: drawn-at-random, only: trained}
    16: {asks: How the scans were made, where: patients, needs: scanners, authors: "Contrast, phase and preparation"}
    17: {asks: What each clinical variable means, where: patients, needs: columns, only: clinical, authors: How and when each was measured}
    18: {asks: How the true outcome was established, where: methods, authors: The test behind the outcome's column}
    19: {asks: How the regions were outlined}
    20: {asks: "Who outlined them, with what experience"}
    21: {asks: What was done to the images before measuring, where: methods, needs: extracted, authors: Any step before this program read them}
    22: {asks: The voxel size and the interpolation, where: methods, needs: extracted}
    23: {asks: How grey levels were binned, where: methods, needs: extracted}
    24: {asks: Which filters were applied, where: methods, needs: extracted}
    25: {asks: What measured the features, where: methods, needs: extracted}
    26: {asks: Which families of features were measured, where: methods, needs: extracted}
    27: {asks: How many features there were, where: selection methods, needs: funnel}
    28: {asks: That all other settings kept their defaults, where: methods, needs: extracted}
    29: {asks: What was done about gaps, where: methods}
    30: {asks: "How rare the event is, and any rebalancing", where: patients methods}
    31: {asks: How well repeated outlines agree, where: agreement, needs: agreement, authors: Who read again and when}
    32: {asks: How features were put on one scale, where: methods, only: trained}
    33: {asks: How the features were narrowed down, where: selection methods, needs: funnel, only: trained}
    34: {asks: Which kinds of model were used, where: methods}
    35: {asks: How the models were fitted and their settings found, where: methods recipe.yaml, only: trained}
    36: {asks: What was done about confounding}
    37: {asks: How the final model was picked, where: methods, only: trained}
    38: {asks: On which patients the model was tested, where: patients methods, authors: Whether they came from another hospital}
    39: {asks: "Which measures of performance, and why", where: methods, authors: The reasons}
    40: {asks: How uncertainty was measured, where: methods}
    41: {asks: Which tests compared the models, where: methods, needs: comparisons}
    42: {asks: How radiomics was set against models without it, where: methods, needs: with-clinical-model}
    43: {asks: How the model was explained, where: methods explanations, needs: shap-importance}
    44: {asks: A description of the patients, where: patients, needs: baseline-by-outcome}
    45: {asks: A diagram of who was excluded, where: patients, needs: flow, authors: Exclusions before the tables were made}
    46: {asks: Figures on the features that were kept, where: selection, needs: rad-score}
    47: {asks: How well the model did in each set, where: performance}
    48: {asks: What radiomics added to the clinical variables, where: comparisons, needs: with-clinical-model}
    49: {asks: The main findings in brief, where: answer, authors: The discussion's text}
    50: {asks: How the findings stand to earlier studies}
    51: {asks: What the findings mean for care}
    52: {asks: Strong and weak points, where: answer, authors: Those that the tables cannot show}
    53: {asks: Access to the scans and masks (optional)}
    54: {asks: Access to the table of features}
    55: {asks: Access to the settings for preparing images, where: model.zip, needs: extracted, authors: Where readers can get it}
    56: {asks: Access to the code that fitted the models, where: recipe.yaml methods, needs: trained, authors: Where readers can get it}
    57: {asks: Access to the fitted model, where: model.zip, authors: Where readers can get it}
    58: {asks: Access to a tool that applies it (optional), where: calculator.html, needs: trained, authors: Where readers can get it}

- name: METRICS
  file: checklist-metrics
  only: radiomic
  note: >-
    METRICS: Kocak et al., Insights into Imaging 2024;15:8. It rates a study's quality, which takes a reader's judgement,
    so no score is computed: the table shows where the evidence is. C1 to C5 are its conditions.
  items:
    1: {asks: A reporting guideline was followed, where: checklist, authors: A statement in the paper}
    2: {asks: The patients resemble those the model is meant for}
    3: {asks: The outcome rests on a sound and clearly stated test}
    4: {asks: Several hospitals gave scans, where: sites, needs: sites, authors: Whether the sites are separate institutions}
    5: {asks: The scans are of a kind used in routine care}
    6: {asks: The scanning settings are stated, where: patients, needs: scanners, authors: "Contrast, phase and preparation"}
    7: {asks: The time from scan to outcome is stated and fitting}
    C1: {asks: "Were regions outlined? If not, skip 8 to 10", answer: "Yes", needs: extracted}
    C2: {asks: "Did a program outline them unaided? If not, skip 9"}
    8: {asks: The way of outlining is described}
    9: {asks: Automatic outlines were checked against a reference}
    10: {asks: Each test patient's outline comes from one reader or one program}
    C3: {asks: "Are the features defined by formulas? If not, skip 12", answer: "Yes", needs: extracted}
    11: {asks: The images were suitably prepared, where: methods, needs: extracted, authors: Why these settings suit the scans}
    12: {asks: The software follows a standard for features, where: methods, needs: extracted}
    13: {asks: Every setting of the extraction can be known, where: methods, needs: extracted}
    C4: {asks: "Do the models learn from a table? If not, skip 14 to 16", answer: "Yes"}
    C5: {asks: "Does a network learn straight from the images? If not, skip 17", answer: "No"}
    14: {asks: Unstable features were dropped, where: agreement methods, needs: icc-filtered}
    15: {asks: Features that repeat others were dropped, where: selection methods, needs: pruned, authors: Whether the final model rests on this selection}
    16: {asks: The inputs are few enough for the patients, where: patients, needs: sample-size, authors: A judgement of these figures}
    17: {asks: A network's stability was tested, only: end-to-end}
    18: {asks: Test patients were kept out of all fitting, where: methods}
    19: {asks: Confounding was looked for and dealt with}
    20: {asks: The measures of performance suit the task, where: performance}
    21: {asks: Figures come with intervals, where: performance}
    22: {asks: Predicted risks were checked against observed ones, where: performance curves}
    23: {asks: "One kind of scan was used, or several were shown to do better"}
    24: {asks: Radiomics was set against a model without it, where: comparisons, needs: with-clinical-model}
    25: {asks: The model was set against a simple one, where: comparisons, needs: comparisons}
    26: {asks: It was tested on held-out patients of the same source, where: performance, needs: tested, authors: Whether the source is the same}
    27: {asks: It was tested on another institution's patients, where: performance, needs: from-elsewhere, authors: Whether the source is another institution}
    28: {asks: Others can get the data}
    29: {asks: Others can get the code, where: recipe.yaml methods, needs: trained, authors: Where readers can get it}
    30: {asks: Others can get the model, where: model.zip equation, authors: Where readers can get it}

- name: TRIPOD+AI
  file: checklist-tripod-ai
  note: "TRIPOD+AI: Collins et al., BMJ 2024;385:e078378."
  items:
    1: {asks: "A title with the kind of study, the patients and the outcome"}
    2: {asks: An abstract by the guideline's own list, where: answer, authors: The text; the run gives its figures}
    3a: {asks: "The clinical setting, earlier models, and the need for this study"}
    3b: {asks: "For whom the model is meant, who uses it, and when"}
    3c: {asks: Known unequal health between social groups}
    4: {asks: "The aims, and whether a model is built or tested"}
    5a: {asks: "Where each set's data came from, and how typical they are"}
    5b: {asks: When patients were enrolled and followed}
    6a: {asks: "Which centres, and what level of care"}
    6b: {asks: "Who could enter, and who could not"}
    6c: {asks: "Treatments, and how the analysis allowed for them"}
    7: {asks: How the data were cleaned and checked, where: patients methods, authors: "Earlier steps, and whether they were alike in all groups"}
    8a: {asks: "What the outcome is, and how and when it was found", where: methods, authors: The test behind the outcome's column and its timing}
    8b: {asks: "Who judged the outcome, if it takes judgement"}
    8c: {asks: Whether they were blinded}
    9a: {asks: How the candidate predictors were picked, where: patients methods, only: trained, authors: Why the tables hold these columns}
    9b: {asks: "What each predictor is, and how and when it was measured", where: patients, needs: columns, authors: "Methods, timing and blinding"}
    9c: {asks: "Who judged the predictors, if they take judgement"}
    10: {asks: "Why this many patients, and whether they suffice", where: patients, needs: sample-size, authors: How the number was planned}
    11: {asks: "What was done about gaps, and why data were left out", where: patients methods, authors: Why values are missing}
    12a: {asks: Which patients served which purpose, where: patients methods, only: trained}
    12b: {asks: How predictors were coded and transformed, where: methods equation, only: trained}
    12c: {asks: "The kind of model, and how it was built, tuned and checked", where: methods recipe.yaml, only: trained, authors: The reasons for this kind}
    12d: {asks: How differences between centres were handled, where: methods, needs: sites}
    12e: {asks: The measures and plots that judge and compare models, where: methods, authors: The reasons for them}
    12f: {asks: How the model was updated, where: methods, only: recalibration}
    12g: {asks: How the tested risks were computed, where: methods model.zip, only: tested}
    13: {asks: "Any rebalancing of outcomes, and recalibration after it", where: methods, only: rebalanced, authors: The reasons for it}
    14: {asks: What was done to make the model fair}
    15: {asks: "What the model gives, and how its cut-off was found", where: methods calls, only: trained, authors: Whether the cut-off suits the decision}
    16: {asks: How the test patients' setting and definitions differ from training, only: tested}
    17: {asks: "The ethics committee, and consent or its waiver"}
    18a: {asks: "Who paid, and what part they took"}
    18b: {asks: The authors' competing interests}
    18c: {asks: "Where the protocol is, if there is one"}
    18d: {asks: "The study's registration, if any"}
    18e: {asks: Whether others can get the data}
    18f: {asks: Whether others can get the code, where: recipe.yaml methods, needs: trained, authors: Where readers can get it}
    19: {asks: What part patients and the public took}
    20a: {asks: "The patients' flow, with the numbers of events", where: patients, needs: flow, authors: Exclusions before the tables were made}
    20b: {asks: A description of the patients and of their gaps, where: patients, needs: baseline-by-outcome, authors: Dates and treatments}
    20c: {asks: The test patients beside the training patients, where: patients, needs: baseline-by-set, only: tested}
    21: {asks: The patients and events behind each analysis, where: patients}
    22: {asks: "The whole model, so that others can apply it", where: equation model.zip, only: trained, authors: Any terms of use}
    23a: {asks: "Performance with intervals, also in subgroups", where: performance curves, authors: Which subgroups matter}
    23b: {asks: How performance varies between centres, where: sites, only: sites}
    24: {asks: The updated model and how it does, where: recalibration, only: recalibration}
    25: {asks: "What the results mean, fairness included", where: answer, authors: The discussion's text}
    26: {asks: Weak points and what they may have done to the results, where: answer, authors: Those that the tables cannot show}
    27a: {asks: What a user should do with poor or missing inputs, where: equation, only: trained, authors: Advice for the clinic}
    27b: {asks: What a user must do and know, only: trained}
    27c: {asks: What should be studied next}
