"""answer.json says what the report says."""

from dataclasses import replace

from radiomics_pipeline.report.output.answer_data import answer_of
from radiomics_pipeline.runtime.outputs.answer import read_answer


def with_predictions(results, predictions):
    return answer_of(replace(results, tables=results.tables | {"predictions": predictions})).cross_validated


def test_the_figures_to_compare_by_are_the_cross_validated_ones(results):
    (auc,) = results.metrics.query("model == 'final' and set == 'cv' and metric == 'auc'").itertuples()
    assert answer_of(results).cross_validated.figures["AUC"] == f"{auc.value:.3f} ({auc.lower:.3f} to {auc.upper:.3f})"


def test_limits_that_coincide_are_shown_as_no_interval(results):
    metrics = results.metrics.copy()
    metrics.loc[metrics["metric"] == "auc", ["value", "lower", "upper"]] = 1.0
    answer = answer_of(replace(results, tables=results.tables | {"metrics": metrics}))
    assert {cell for row in answer.table.rows for cell in row[1:]} == {"1.000 (no interval)"}


def test_the_digests_follow_the_training_patients_and_not_their_order(results):
    rows, own = results.predictions, answer_of(results).cross_validated
    assert with_predictions(results, rows[::-1]) == own
    first = rows["ID"] == rows.query("set == 'cv'")["ID"].iloc[0]
    assert with_predictions(results, rows[~first]).patients != own.patients
    corrected = with_predictions(results, rows.assign(outcome=rows["outcome"].where(~first, 1 - rows["outcome"])))
    assert corrected.patients == own.patients and corrected.outcomes != own.outcomes


def test_a_missing_or_damaged_answer_is_none(tmp_path):
    assert read_answer(tmp_path) is None
    (tmp_path / "answer.json").write_text('{"target": ')
    assert read_answer(tmp_path) is None
