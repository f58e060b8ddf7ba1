"""What a run found, in plain words: the headline, and the verdicts and cautions of every section."""

from radiomics_pipeline.predictor import FINAL, NOMOGRAM, RAD_SCORE
from radiomics_pipeline.predictor.steps.radscore import DENSE_SCORE
from radiomics_pipeline.report import wording
from radiomics_pipeline.report.blocks import ReportTable
from radiomics_pipeline.report.contents import sections
from radiomics_pipeline.report.section import Aspect, Concern
from radiomics_pipeline.report.sections.evaluation.comparisons import against_volume
from radiomics_pipeline.report.sections.evaluation.sites import site_warning
from radiomics_pipeline.report.sections.validation import transport
from radiomics_pipeline.report.wording import concordance, terms
from radiomics_pipeline.runtime.phrases import listed
from radiomics_pipeline.study.model_roles import ModelRole
from radiomics_pipeline.study.results import CV, FEWEST_FOR_A_VERDICT, Results

_MOST_NAMED = 8
_SCORES = {RAD_SCORE: "the rad-score", DENSE_SCORE: "a dense score of the radiomic features"}


def headline(results: Results) -> str:
    """Return the report's first sentences. They say that a model predicts only if it is in `results.predicting`."""
    return " ".join([_claim(results), *(against_volume(results) if results.recipe else ())])


def _claim(results: Results) -> str:
    predictor = results.predictor
    names = _final_inputs(results)
    event, final = wording.target_name(predictor.outcome), predictor.final
    nothing = f"Nothing was found to predict {event}"
    if NOMOGRAM in results.predicting:
        nothing = f"Only the nomogram may predict {event}"
    if not names:
        return f"{nothing}: the final model gives every patient the same risk."
    model = "nomogram" if final == NOMOGRAM else f"{final} model"
    if results.recipe is None:
        return " ".join([transport.verdict(results), *site_warning(results)])
    promising = [name for name in wording.evaluated_sets(results) if _beats_chance(results, name)]
    if final in results.predicting:
        found = [f"The final model is the {model}. It predicts {event} from {listed(names)}."]
        if doubtful := [wording.set_name(name) for name in results.test_sets if name not in promising]:
            found.append(f"The held-out patients show that together, but not in {listed(doubtful)} alone.")
        return " ".join([*found, *_qualifications(results)])
    subject = f"the final model, which is the {model} on {listed(names)},"
    if not promising:
        return f"{nothing}: {subject} is not clearly better than chance."
    if not results.predicting:
        nothing = f"Nothing was confirmed to predict {event}"
    doubt = "that could still be luck"
    if results.test_sets and promising == [CV]:
        doubt = "the held-out patients do not confirm it"
    found = [
        f"{nothing}: {subject} looks better than chance in {listed(map(wording.set_name, promising))}, but {doubt}."
    ]
    return " ".join([*found, *_qualifications(results)])


def choice(results: Results) -> str:
    """Return the sentence on how the final model came to be final."""
    if CV not in wording.evaluated_sets(results):
        inputs = listed(_final_inputs(results) or ["no input"])
        return f"The model ({results.predictor.final}, on {inputs}) is applied here as it was saved."
    if results.trained_by.final is not None:
        return "The recipe named it as final."
    loss = terms(results).loss
    return f"Cross-validation chose it: it is the simplest model whose {loss} is within one standard error of the best."


def opening(results: Results) -> tuple[list[str], ReportTable | None]:
    """Return what follows a validation's headline: who its patients are, and its figures beside the stored ones."""
    if results.validated is None:
        return [], None
    return [*transport.risks_by_endpoint(results), *transport.who_counts(results)], transport.transport_listing(results)


def findings(results: Results) -> dict[str, list[str]]:
    """Return, by heading, the verdicts on each test set or else on cross-validation, then the further findings."""
    found = {
        f"{wording.set_heading(name)} ({wording.set_size(results, name)})": _verdicts(results, name)
        for name in wording.judged(results)
    }
    for section in sections(results):
        for heading, say in section.findings.items():
            found.setdefault(heading, []).extend(say(results))
    return {heading: sentences for heading, sentences in found.items() if sentences}


def cautions(results: Results) -> list[str]:
    """Return what may make the figures wrong. The study's own cautions are the gravest, and come first."""
    speakers = [
        section.cautions[concern] for concern in Concern for section in sections(results) if concern in section.cautions
    ]
    return [*results.cautions, *(sentence for say in speakers for sentence in say(results))]


def _final_inputs(results: Results) -> list[str]:
    predictor = results.predictor
    names = [_SCORES.get(name, name) for name in predictor.model(FINAL).input_names]
    dense = [score.name for score in predictor.rad_scores if score.knots]
    if len(dense) > 1:  # They are the blend's first inputs.
        names[: len(dense)] = [f"{len(dense)} dense scores of the radiomic features"]
    if results.compared[predictor.final].role is ModelRole.VOLUME and names:
        names = ["the tumour's volume alone"]
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED - 1 :] = [f"{len(names) - _MOST_NAMED + 1} other inputs"]
    return names


def _qualifications(results: Results) -> list[str]:
    return [sentence for section in sections(results) if section.headline for sentence in section.headline(results)]


def _verdicts(results: Results, name: str) -> list[str]:
    if wording.too_few(results, name):
        return [_no_verdict(results, name)]
    judges = [
        section.verdicts[aspect] for aspect in Aspect for section in sections(results) if aspect in section.verdicts
    ]
    return [sentence for judge in judges for sentence in judge(results, name)]


def _beats_chance(results: Results, name: str) -> bool:
    """Whether the final model's interval lies above 0.5 in this one set."""
    return not wording.too_few(results, name) and concordance(results, results.predictor.final, name)[1] > 0.5


def _no_verdict(results: Results, name: str) -> str:
    words, value = terms(results), wording.number(concordance(results, results.predictor.final, name)[0])
    return (
        f"The {words.concordance} is {value}, but with under {FEWEST_FOR_A_VERDICT} {words.counted} these patients are "
        "too few for any verdict, whatever the tables' intervals show."
    )
