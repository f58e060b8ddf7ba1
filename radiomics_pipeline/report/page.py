"""report.html: one file that asks the network for nothing."""

from base64 import b64encode
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from radiomics_pipeline.predictor import FINAL
from radiomics_pipeline.report import answer, listings, wording
from radiomics_pipeline.report.chart import Picture
from radiomics_pipeline.study.results import CV, Results

_MODELS = {
    "volume": "tumour volume alone",
    "clinical": "the clinical variables alone",
    "rad-score": "the radiomic features that the LASSO kept, as one score",
    "nomogram": "whichever of the clinical variables and the rad-score were kept, together",
    "blend": "several penalised regressions, averaged",
    "hard-vote": "the share of the learners that predict the event; it ranks patients, but is no risk",
    "soft-vote": "the mean of the learners' risks",
    "stacking": "a logistic regression on the learners' out-of-fold risks",
}


def render_page(results: Results, pictures: Sequence[Picture]) -> str:
    templates = Environment(
        loader=PackageLoader("radiomics_pipeline.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["base64"] = lambda content: b64encode(content).decode("ascii")
    return templates.get_template("report.html").render(
        results=results,
        wording=wording,
        event=wording.event_name(results.predictor.outcome),
        headline=answer.headline(results),
        choice=answer.choice(results),
        findings=answer.findings(results),
        cautions=answer.cautions(results),
        models={model: _MODELS[model] for model in results.models if model in _MODELS},
        cutoff=wording.percent(results.predictor.model(FINAL).cutoff),
        patients=listings.patient_listings(results),
        baselines=listings.baseline_listings(results),
        columns=listings.column_listings(results),
        metrics=[part for name in (*results.test_sets, CV) for part in listings.metric_listings(results, name)],
        comparisons=listings.comparison_listings(results),
        odds_ratios=listings.odds_ratio_listing(results),
        formula=listings.formula_lines(results),
        pictures=pictures,
    )
