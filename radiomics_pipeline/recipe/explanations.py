"""Which models a run explains, besides the final one and the stack."""

from radiomics_pipeline.recipe.settings import Settings

# The field's usual contrast between a linear model and a curved one.
USUAL_PAIR = ("logistic", "random-forest")


class ExplanationSettings(Settings):
    """The further Shapley values of a run."""

    side_by_side: tuple[str, str] = USUAL_PAIR  # in a study that lacks either, the final model and the nomogram
    each_learner: bool = False
    without_derived: bool = False  # the final model is fitted once more, without the derived columns
