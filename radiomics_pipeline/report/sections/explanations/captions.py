"""What the marks of the explanations' figures and tables mean. `{scale}` stands for that of the model's score."""

from radiomics_pipeline.explain import Explanation
from radiomics_pipeline.predictor import OutcomeLabels
from radiomics_pipeline.report.wording import endpoint_phrase, number, percent

BAR = "Each bar is an input's mean absolute Shapley value. A grey bar adds up any remaining inputs."
BEESWARM = (
    "Each dot is one patient's Shapley value for one input; right of zero, it raises the risk. Colour ranks the "
    "input's value from low (blue) to high (orange), and black is a missing value or an unordered category."
)
DECISION = (
    "Each line is one patient. It starts at the base (vertical line), adds each input's Shapley value from the bottom "
    "up, and ends at the prediction. Colour is the predicted risk."
)
CUMULATIVE = (
    "The curve is the share of the summed mean absolute Shapley values that the leading inputs hold. The dotted line "
    "marks the fewest that reach 90%."
)
WATERFALL = (
    "From the base (lower diamond) to the prediction (upper diamond), each bar adds one input's Shapley value. Orange "
    "raises the risk, and blue lowers it."
)
FORCE = (
    "Each segment is one input's Shapley value. Orange ones raise the risk and blue ones lower it, and they meet at "
    "the prediction. Up to five of the largest are named."
)
STACK = "Each bar is the mean absolute Shapley value of one learner's risk, as an input to the stack."
LEARNERS = "Each cell is an input's mean absolute Shapley value in one learner, in {scale}. Darker is larger."
INTERACTIONS = (
    "The mean absolute Shapley interaction is in {scale}. Friedman's H is 0 for a pair whose effects merely add up, "
    "and can be large for two inputs that hardly matter."
)
INTERACTION_MAPS = (
    f"Each cell is a pair of inputs, named by its row and its column's number. Darker is larger. {INTERACTIONS}"
)
IMPORTANCE_NOTE = "Mean |SHAP| is the mean absolute Shapley value, in {scale}. Shares are of its sum within a model."


def base(found: Explanation, outcome: OutcomeLabels) -> str:
    """Say what the base is, beside the average risk for which it is easily mistaken."""
    risk = float(found.link.risk(found.base))
    which = "" if outcome.kind == "binary" else f" Risks are those {endpoint_phrase(outcome)}."
    return (
        f"The base, {number(found.base)}, is the mean {found.scale} over a summary of the training patients, and "
        f"equals a risk of {percent(risk)}. The mean risk of the explained patients is "
        f"{percent(float(found.risk.mean()))}.{which}"
    )
