"""Which files of a study's folder an earlier run wrote.

The folder's record says so. But it is hidden, and copies lose it, so without it the files are known by their content.
"""

import csv
import re
import zipfile
from collections.abc import Collection, Iterator
from pathlib import Path

from radiomics_pipeline.commands.outputs.record_file import RECALIBRATED_RECORD_FILE, RECORD_FILE, read_record_file
from radiomics_pipeline.runtime.outputs import RECORD, Replacement, read_record
from radiomics_pipeline.runtime.outputs.keeping import differing, keep_copies
from radiomics_pipeline.runtime.outputs.record import has_digests
from radiomics_pipeline.runtime.outputs.single import opening_text

# What only our files hold near their start.
_SIGNATURES = {
    "report.html": r"(?s)content=\"default-src 'none'.*<title>Predicting ",
    "calculator.html": r"(?s)content=\"default-src 'none'.*<title>Risk (of|that) ",
    "calculator-recalibrated.html": r"(?s)content=\"default-src 'none'.*<title>Risk (of|that) ",
    "tables/metrics.csv": r"^model,set,metric,value,lower,upper",
}
_MODELS = ("model.zip", "model-recalibrated.zip")
# These could be anybody's, and count only in a study's folder.
_LIKENESSES = {
    "recipe.yaml": r"(?s)^\w+:.*\nrad_score:",
    "inputs-template.csv": r"^ID(,.*)?\n$",
    "answer.json": r'^\{\s+"target": .*\s+"kind": ',
    "legends.txt": r"(?s)^Predicting .*\nFiles: figures/",
}
_TABLES = """
    metrics predictions confusion hosmer-lemeshow net-benefit comparisons reclassification selection-frequency sets flow
    left-out columns skipped baseline-by-outcome baseline-by-set odds-ratios nomogram-points funnel rad-score
    correlations sample-size shap-importance shap-values learner-funnel top-k importances tuned shap-stack interactions
    predictions-by-repeat mean-roc splits splits-summary splits-confusion variants subgroups comparators permutations
    permutation-test optimism sites within-sites predictions-site-left-out comparator-metrics shift
    net-benefit-at-cutoff recalibration recalibration-metrics recalibration-predictions transport range-metrics
    recipes recipe-comparisons
"""
_FIGURES = """
    nomogram funnel learner-funnel lasso-deviance lasso-path correlations top-k importances selection-frequency mean-roc
    permutations shap-side-by-side shap-stack shap-bar shap-beeswarm shap-decision shap-cumulative shap-waterfall
    shap-force sites-site-left-out sets-roc roc-apparent calibration-apparent decision-apparent
    flow selection-frequency-nomogram precision-recall-apparent
"""
_FIGURES_OF_A_SET = "roc calibration decision precision-recall scores risk-waterfall confusion radar sites"
_FIGURES_OF_A_MODEL = "shap-decision shap-beeswarm interactions"


def earlier_outputs(folder: Path, successors: Collection[str] = ()) -> set[str]:
    """The names of the files that a run wrote here and nobody has changed since, as far as that can be known.

    `successors` are the files about to be written. Without a record, files of ours with those names count too.
    """
    recorded = read_record(folder)
    if recorded is not None:
        return {RECORD, *(name for name, unchanged in recorded.items() if unchanged)}
    found = _matching(folder, _SIGNATURES)
    models = {name for name in _MODELS if _is_model(folder / name)}
    found |= models | {name for name in (RECORD_FILE, RECALIBRATED_RECORD_FILE) if read_record_file(folder / name)}
    if not found & {"report.html", "tables/metrics.csv"}:
        # A model or a calculator without its study was put here to be used, and stays unless it has a successor.
        return found & set(successors)
    if (folder / "tables/shift.csv").is_file():
        # So was one beside a validation, which writes neither.
        found -= {"model.zip", "calculator.html", RECORD_FILE} - set(successors)
    tables = {f"tables/{name}.csv" for name in _TABLES.split()} | {"tables/tables.docx"}
    tables |= {name for name in successors if name.startswith("tables/")}
    found |= {name for name in tables - _SIGNATURES.keys() if (folder / name).is_file()}
    found |= _matching(folder, _LIKENESSES)
    printed = ("nomogram.pdf", "nomogram-recalibrated.pdf")
    for name in {*printed, *successors, *(f"figures/{name}.pdf" for name in _figure_names(folder, found))}:
        if name.endswith(".pdf") and is_our_pdf(folder / name):
            found.add(name)
            if name.startswith("figures/") and (folder / name).with_suffix(".png").is_file():
                found.add(f"{name.removesuffix('.pdf')}.png")
    return found


def keep_earlier_work(change: Replacement) -> None:
    """Keep another cohort's recalibrated model, and tables and texts that may have been edited.

    Call this after the record is written, so that no later run removes the copies.
    """
    if differing(change, ["model-recalibrated.zip"]):
        recalibrated = [name for name in change.earlier if "-recalibrated." in name]
        keep_copies(change, recalibrated, "the earlier recalibrated model")
    if not has_digests(change.folder):
        editable = [name for name in change.earlier if name.endswith((".csv", ".docx", ".txt", ".yaml"))]
        keep_copies(change, differing(change, editable), "the earlier tables, which you may have edited,")


def is_our_pdf(path: Path) -> bool:
    """Ours are Matplotlib's, but without its usual date. A reader that saves comments appends a second ending."""
    content = path.read_bytes() if path.is_file() else b""
    return b"(Matplotlib pdf backend" in content and b"/CreationDate" not in content and content.count(b"%%EOF") == 1


def _matching(folder: Path, patterns: dict[str, str]) -> set[str]:
    return {name for name, pattern in patterns.items() if re.search(pattern, opening_text(folder / name))}


def _is_model(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive, archive.open("model.json") as description:
            return b'"format_version"' in description.read(100)
    except OSError, KeyError, RuntimeError, zipfile.BadZipFile:
        return False


def _figure_names(folder: Path, found: set[str]) -> Iterator[str]:
    """Names are taken from the study's own sets and models, so that a user's copy such as roc-for-paper is not one."""
    from radiomics_pipeline.report.figures.chart import file_suffixes

    yield from _FIGURES.split()
    if "tables/metrics.csv" in found:
        text = (folder / "tables/metrics.csv").read_text("utf-8-sig", "replace")
        rows = list(csv.DictReader(text.splitlines(), restval=""))
        suffixes = file_suffixes(tuple(dict.fromkeys(row["set"] for row in rows))).values()
        models = {row["model"] for row in rows if re.fullmatch(r"[\w-]+", row["model"])}
        yield from (f"{kind}-{suffix}" for kind in _FIGURES_OF_A_SET.split() for suffix in suffixes)
        # Models that do not fit one plot have further ones.
        further = [f"{kind}{number}" for kind in _FIGURES_OF_A_SET.split() for number in range(2, len(models))]
        yield from (f"{kind}-{suffix}" for kind in further for suffix in suffixes)
        yield from (f"{kind}-{model}" for kind in _FIGURES_OF_A_MODEL.split() for model in models)
