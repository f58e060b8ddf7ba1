"""What a comparison of recipes found, and its verdict."""

from dataclasses import dataclass

import pandas as pd

from radiomics_pipeline.predictor import FINAL, OutcomeLabels
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.runtime.phrases import listed
from radiomics_pipeline.study.notebook import auc_grid, notebook_html
from radiomics_pipeline.study.result_tables import check_tables
from radiomics_pipeline.study.results import CV

LEVEL = 0.05


@dataclass(frozen=True, repr=False)
class Comparison:
    """Recipes, each judged by its final model. `RESULT_TABLES` declares the `tables`."""

    outcome: OutcomeLabels
    recipes: dict[str, Recipe]
    test_sets: tuple[str, ...]  # may be empty
    tables: dict[str, pd.DataFrame]
    design: str  # the cross-validation, in words
    notes: tuple[str, ...]
    cautions: tuple[str, ...]  # whole sentences on what may make the figures wrong
    problems: dict[str, str]  # by ID, why its scan gave no features
    synthetic: bool

    def __post_init__(self) -> None:
        check_tables(self.tables)

    def __repr__(self) -> str:
        return "\n".join([self._title, self.aucs.to_string(), *self.verdict, *self._cautions])

    def _repr_html_(self) -> str:
        more = "See .metrics, .comparisons, .predictions, .tables and .notes."
        return notebook_html(self._title, self.aucs, [*self.verdict, *self._cautions, more])

    @property
    def _title(self) -> str:
        synthetic = ", on synthetic data" if self.synthetic else ""
        measure = self.outcome.concordance_name
        return f"{measure} (95% interval) of each recipe's final model for {self.outcome.name}{synthetic}"

    @property
    def _cautions(self) -> list[str]:
        return [f"Caution: {caution}" for caution in self.cautions]

    @property
    def metrics(self) -> pd.DataFrame:
        """The table of every model's metrics in every set, by recipe."""
        return self.tables["metrics"]

    @property
    def predictions(self) -> pd.DataFrame:
        """The table of each patient's risk under each recipe's models."""
        return self.tables["predictions"]

    @property
    def comparisons(self) -> pd.DataFrame:
        """The table of each pair of recipes' difference in AUC or C-index, in each set."""
        return self.tables["recipe-comparisons"]

    @property
    def aucs(self) -> pd.DataFrame:
        """Each recipe's final model, and its AUC or C-index in each set as text."""
        finals = self.tables["recipes"].set_index("recipe")[FINAL].rename("model")
        grid = auc_grid(self.metrics[self.metrics["model"] == FINAL], "recipe")
        return pd.concat([finals, grid], axis=1).rename_axis(None)

    @property
    def best(self) -> str | None:
        """The recipe that cross-validation shows to be better than every other, if there is one."""
        return next((name for name, beaten in self._beaten.items() if len(beaten) == len(self.recipes) - 1), None)

    @property
    def _beaten(self) -> dict[str, list[str]]:
        """By recipe, those that it is shown to beat. The recipe that beats most comes first."""
        shown = self.comparisons[(self.comparisons["set"] == CV) & (self.comparisons["p_holm"] < LEVEL)]
        beaten = {str(name): list(rivals) for name, rivals in shown.groupby("recipe", sort=False)["against"]}
        return dict(sorted(beaten.items(), key=lambda entry: -len(entry[1])))

    @property
    def verdict(self) -> list[str]:
        """The answer in whole sentences. It rests on cross-validation alone."""
        pairs = self.comparisons[self.comparisons["set"] == CV]
        measure = self.outcome.concordance_name
        if pairs["auc_difference"].isna().all():
            return ["The recipes cannot be tested: under two folds hold both outcomes. Use fewer, stratified folds."]
        if self.best:
            closest = pairs[pairs["recipe"] == self.best].nsmallest(1, "auc_difference").iloc[0]
            lead = f"It leads {closest['against']} by {_lead(closest, measure)}."
            return [f"{self.best} ranks patients best in cross-validation.", lead]
        if beaten := self._beaten:
            wins = [f"{name} is better than {listed(rivals)}." for name, rivals in beaten.items()]
            return ["No recipe is shown to be better than all the others.", *wins, "No other difference is shown."]
        widest = pairs.nlargest(1, "auc_difference").iloc[0]
        headline = "No recipe is shown to be better than another."
        if widest["auc_difference"] == 0:
            return [headline, f"Their mean {measure} over the folds is the same."]
        return [
            headline,
            f"In the widest gap, {widest['recipe']} leads {widest['against']} by {_lead(widest, measure)}.",
            "That does not prove them equal, but gives no reason to prefer the more complex one.",
        ]


def _lead(pair: pd.Series, measure: str) -> str:
    lead = f"{pair['auc_difference']:.3f} in mean {measure} over the folds"
    if pd.isna(pair["p"]):
        return f"{lead}, alike in every fold, which allows no test"
    return f"{lead} (95% interval {pair['lower']:z.3f} to {pair['upper']:z.3f}; Holm's p = {pair['p_holm']:.2g})"
