"""The one place that decides what each column is. Nothing is a predictor for want of a reason against it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from radiomics_pipeline.cohort.roles.features import is_setting, is_volume_of_a_slice, outside_features
from radiomics_pipeline.cohort.roles.follow_up import follow_up_columns
from radiomics_pipeline.cohort.roles.options import ColumnOptions, fits, follow_up_named, is_glob, matching
from radiomics_pipeline.cohort.roles.restating import restatement
from radiomics_pipeline.cohort.roles.role import CASES_ONLY, IGNORED, NOT_NAMED, ColumnRole, Role, left_out
from radiomics_pipeline.cohort.roles.timing import (
    Timing,
    is_prognosis,
    is_stage,
    may_be_follow_up,
    timing_of,
)
from radiomics_pipeline.outcomes.outcome import Outcome
from radiomics_pipeline.outcomes.survival import Survival
from radiomics_pipeline.predictor import Input
from radiomics_pipeline.predictor.origins import guess_origins
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.recipe.protocol import Origin
from radiomics_pipeline.recipe.regions import BODY_COMPOSITION, measured_together
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables.cells.categories import find_levels, level_key
from radiomics_pipeline.tables.columns import kinds
from radiomics_pipeline.tables.columns.deriving import derived_names
from radiomics_pipeline.tables.columns.nominal import is_nominal
from radiomics_pipeline.tables.columns.stages import find_grouping
from radiomics_pipeline.tables.headers.names import MANIFEST_COLUMNS, is_diagnostic, is_feature, spelling_key
from radiomics_pipeline.tables.headers.vocabulary import mentions, says_only
from radiomics_pipeline.tables.join.joined import Joined
from radiomics_pipeline.tables.join.matching import SOURCE

_KEEP = "--predictors keeps it."
_NO_INPUT = {
    kinds.IDENTIFYING: "It could identify a patient.",
    kinds.NAMES: f"It could hold people's names. If it does not, {_KEEP}",
    kinds.LABELS: "It numbers the rows, and measures nothing.",
    kinds.DATES: "It holds dates.",
    kinds.PATHS: "It holds paths of files.",
    kinds.TEXT: "It holds text that is not a few repeated categories.",
    kinds.EMPTY: "It is empty.",
}
_TOO_LATE = {
    Timing.PATHOLOGY: "It is marked as a finding of the surgical specimen.",
    Timing.LATER_CARE: "It is marked as postoperative.",
    Timing.FOLLOW_UP: "It comes from follow-up.",
}
_LATER_TREATMENT = "It is care during follow-up, which only those who live long enough can have."
_SET = left_out(
    "training and test sets", "It says which set each patient is in. To use those sets, give it to --split."
)
_OF_A_SLICE = left_out(
    "a slice's volume", f"It is the area times the slice's thickness, which differs between scanners. {_KEEP}"
)
_SETTING = left_out("extraction details", "It records how the features were extracted.")


def assign_roles(
    joined: Joined, options: ColumnOptions, recipe: Recipe, outcome: Outcome | None, recorded: Mapping[str, Origin]
) -> dict[str, ColumnRole]:
    """The role of each of the tables' columns, in their order.

    `outcome` holds every row of the tables. `recorded` holds the origins of the features whose extraction is on record.
    Any other feature is recognised by its name and its values, and its origin is guessed.
    """
    body = {column for column, origin in recorded.items() if origin.source == BODY_COMPOSITION}
    recorded = {column: origin for column, origin in recorded.items() if column not in body}
    body |= measured_together(joined.columns)
    roles = _stated_roles(joined, options, recipe, outcome)
    judge = _Judge(joined, options, recipe, outcome)
    if named := [column for column in roles if roles[column].role == Role.OUTCOME and column in judge.named_exactly]:
        raise InputError(
            f"--predictors names {named[0]}, which is the outcome. Name only what predicts it.", option="predictors"
        )
    known = {column for column in joined.columns if column in recorded or is_feature(column)}
    roles |= {column: judge.clinical(column) for column in judge.named_exactly - known if column not in roles}
    roles = _bookkeeping_roles(joined) | roles
    free = [column for column in joined.columns if column not in roles]
    features = outside_features(joined, [column for column in free if column not in body], known)
    settings = set(filter(is_setting, free)) - set(features) - known if features else set()
    for column in known:
        features[column] = "Its name is that of an image feature." if is_feature(column) else "`extract` measured it."
    chosen = matching(joined, options.radiomics, "--radiomics")
    for column in free:
        if column in settings:
            roles[column] = _SETTING
        elif column in body:
            roles[column] = judge.body_measure(column)
        elif column in chosen:
            roles[column] = judge.feature(column, "--radiomics names it.", certain=column in known)
        elif column in features and chosen:
            roles[column] = left_out("other image features", "It is an image feature that --radiomics does not name.")
        elif column in features:
            roles[column] = judge.feature(column, features[column], certain=column in known)
        else:
            roles[column] = judge.clinical(column)
    return _with_origins({column: roles[column] for column in joined.columns}, recorded, options)


def _with_origins(
    roles: dict[str, ColumnRole], recorded: Mapping[str, Origin], options: ColumnOptions
) -> dict[str, ColumnRole]:
    """Give each feature's input its source and its region."""
    features = [column for column, role in roles.items() if role.role is Role.FEATURE]
    outside = [column for column in features if column not in recorded]
    # A record lists all that its sources gave, and a user who gives several patterns has several kinds in mind.
    separate = len(outside) < len(features) or len(options.radiomics) > 1
    guessed, measured = guess_origins(outside, separate=separate), {origin.source for origin in recorded.values()}
    # An embedding from elsewhere must not share a score with one that `extract` measured.
    for column, origin in guessed.items():
        if origin.source in measured and not is_feature(column):
            guessed[column] = origin._replace(source=f"{origin.source}_table")
    origins = {**recorded, **guessed}
    inputs = {column: Input(name=column, radiomic=True, **origins[column]._asdict()) for column in features}
    return roles | {column: replace(roles[column], input=item) for column, item in inputs.items()}


def _bookkeeping_roles(joined: Joined) -> dict[str, ColumnRole]:
    """The columns of a manifest, and those that extracting or stacking adds."""
    roles = dict.fromkeys(filter(is_diagnostic, joined.columns), _SETTING)
    for column in (column for column in joined.columns if spelling_key(column) in MANIFEST_COLUMNS):
        if any(holder.table.find("Image") or holder.table.find("Mask") for holder in joined.cells[column]):
            roles[column] = ColumnRole(Role.SCAN, "scans", "It says which scan or outline to measure.")
        elif spelling_key(column) != "region":  # away from scans, a region is where the tumour or the patient is
            roles[column] = left_out("a manifest's column", f"Its name is that of a manifest's column. {_KEEP}")
    if SOURCE in joined.labels:
        roles[SOURCE] = left_out("the source table", "It says which of the stacked tables each row is from.")
    return roles


def _stated_roles(
    joined: Joined, options: ColumnOptions, recipe: Recipe, outcome: Outcome | None
) -> dict[str, ColumnRole]:
    """The IDs, and the columns whose purpose the user or the recipe states. Of two purposes, the later holds."""
    roles = {}
    for group in recipe.evaluation.subgroups.values():
        if group.against_all_controls and (found := find_grouping(joined, group.column)):
            roles[found] = CASES_ONLY
    roles |= dict.fromkeys(matching(joined, options.ignore, "--ignore"), IGNORED)
    split = None if options.split == "none" else options.split
    folds = options.folds if isinstance(options.folds, str) else None
    purposes = {"--folds": folds, "--split": split, "--patient": options.patient, "--site": options.site}
    for option, name in purposes.items():
        if name is not None:
            column = joined.require(name, f"Give {option} the name of a column.", option=option.removeprefix("--"))
            roles[column] = left_out(f"for {option}", f"{option} names it.")
    for column in follow_up_named(joined, options.follow_up)[0]:
        roles[column] = left_out("for --follow-up", "--follow-up names it.")
    for column, holders in joined.cells.items():
        if any(holder.column == holder.table.found_id for holder in holders):
            roles[column] = ColumnRole(Role.ID, "IDs", "Its header and its cells are those of the patients' IDs.")
    if outcome is not None:
        for column, reason in outcome.reserved_columns().items():
            roles[column] = ColumnRole(Role.OUTCOME, "the outcome", reason)
    return roles


class _Judge:
    """Decides on the columns whose purpose nobody has stated."""

    def __init__(self, joined: Joined, options: ColumnOptions, recipe: Recipe, outcome: Outcome | None) -> None:
        self._joined, self._outcome = joined, outcome
        self._prognosis = outcome is not None and is_prognosis(outcome.labels, joined.columns)
        self._survival = isinstance(outcome, Survival)
        self._follow_up: dict[str, str] = {}
        if isinstance(outcome, Survival):
            others = (column for column in joined.columns if not is_feature(column) and not is_diagnostic(column))
            self._follow_up = follow_up_columns(joined, others, outcome)
        self._only_named = bool(options.predictors)
        self._named = _columns_named(joined, recipe, options.predictors, "--predictors")
        exact = [name for name in options.predictors if not is_glob(joined, name)]
        self.named_exactly = _columns_named(joined, recipe, exact, "--predictors")
        self._kept = _columns_named(joined, recipe, recipe.tables.keep, "`keep`")
        remedy = "Correct the recipe's `types`."
        self._declared = {joined.require(name, remedy): kind for name, kind in recipe.tables.types.items()}
        self._operands = {joined.find(name) for derived in recipe.derived.values() for name in derived.sources}

    def feature(self, column: str, reason: str, *, certain: bool) -> ColumnRole:
        """Unless it is `certain` to be a feature, a glob such as * may have taken in what is plainly something else."""
        if not certain:
            holds, numbers = kinds.excluded_by_name(column), kinds.numbers_in(self._joined, column)
            # One of the GLCM's features is called Id, but no label has fractions.
            if holds and not (holds == kinds.LABELS and numbers is not None and (numbers % 1 > 0).any()):
                return left_out(holds, _NO_INPUT[holds])
            if too_late := self._too_late(column, column, timing_of(column, (), numbers)):
                return too_late
        vouched = column in self._kept or column in self.named_exactly
        return ColumnRole(Role.FEATURE, "continuous", reason, named=vouched)

    def body_measure(self, column: str) -> ColumnRole:
        vouched = column in self.named_exactly or column in self._kept
        return _OF_A_SLICE if not vouched and is_volume_of_a_slice(self._joined, column) else self.clinical(column)

    def clinical(self, column: str) -> ColumnRole:
        if self._only_named and column not in self._named:
            return NOT_NAMED
        try:
            return self._clinical(column)
        except InputError as error:
            return ColumnRole(Role.CLINICAL, "unreadable", str(error), problem=str(error))

    def _clinical(self, column: str) -> ColumnRole:
        # A glob is not enough to let follow-up predict survival.
        named = self.named_exactly if column in self._follow_up else self._named
        joined, vouched = self._joined, column in named or column in self._kept
        header = kinds.full_header(joined, column)
        numbers = kinds.numbers_in(joined, column)
        # A column that is left out by its header need not be readable.
        too_late = self._too_late(column, header, timing_of(header, (), numbers))
        if too_late and not vouched and not kinds.excluded_by_name(column):
            return too_late
        item = kinds.describe(joined, column, self._declared.get(column))
        if isinstance(item, str):
            # A glob is not enough to let names and record numbers into the outputs.
            if column not in self.named_exactly:
                return left_out(item, _NO_INPUT[item])
            item = kinds.describe_named(joined, column)
        unsettled = column not in self._declared and column not in self._operands
        if unsettled and numbers is not None and is_nominal(column, numbers):
            codes, _ = find_levels(map(level_key, joined.typed(column)))
            item = Input(name=column, kind="categorical", levels=codes)
        if vouched:
            reason = "--predictors names it." if column in self._named else "The recipe's `keep` names it."
            return ColumnRole(Role.CLINICAL, item.kind, reason, item, named=True)
        if _names_sets(column, item):
            return _SET
        timing = timing_of(header, item.levels, numbers)
        if self._prognosis and may_be_follow_up(header):
            timing = Timing.FOLLOW_UP
        if reason_against := self._too_late(column, header, timing) or self._restating(header, item, timing):
            return reason_against
        role = ColumnRole(Role.CLINICAL, item.kind, _what_it_holds(item), item)
        surgical = is_stage(header, item.levels) or mentions(header, "often surgical", "pathology")
        if surgical and timing is Timing.UNMARKED and not self._prognosis:
            doubt = "If it comes from the operation or its specimen, --ignore it."
            return replace(role, reason=f"{role.reason} {doubt}", doubtful=True)
        return role

    def _too_late(self, column: str, header: str, timing: Timing) -> ColumnRole | None:
        if column in self._follow_up:
            return _known_too_late(Timing.FOLLOW_UP.value, self._follow_up[column])
        if timing is Timing.LATER_CARE and self._survival:
            return _known_too_late("later treatment", _LATER_TREATMENT) if mentions(header, "later treatment") else None
        if timing not in _TOO_LATE or (timing is Timing.PATHOLOGY and self._prognosis):
            return None
        return _known_too_late(timing.value, _TOO_LATE[timing])

    def _restating(self, header: str, item: Input, timing: Timing) -> ColumnRole | None:
        if self._outcome is None or timing is Timing.BEFORE:
            return None
        finding = restatement(header, item, self._joined.read(item.name, item).values, self._outcome)
        return _known_too_late("restates the outcome", f"It {finding}.") if finding else None


def _known_too_late(holds: str, finding: str) -> ColumnRole:
    return ColumnRole(Role.LEFT_OUT, holds, f"{finding} If it is known beforehand, {_KEEP}", too_late=True)


def _columns_named(joined: Joined, recipe: Recipe, names: Sequence[str], option: str) -> set[str]:
    """A name may also be that of a column that the recipe derives."""
    derived = derived_names(recipe)
    of_derived = [name for name in names if any(fits(column, name) for column in derived)]
    also = {column for column in joined.columns for name in of_derived if fits(column, name)}
    return matching(joined, [name for name in names if name not in of_derived], option) | also


def _names_sets(column: str, item: Input) -> bool:
    if mentions(column, "partition header") and says_only(column, "partition", "set", "number"):
        return True
    spelt = [re.sub(r"\d", "", level) for level in item.levels]
    all_sets = all(mentions(level, "set") and says_only(level, "set", "partition") for level in spelt)
    return len(spelt) > 1 and all_sets and any(mentions(level, "training") for level in spelt)


def _what_it_holds(item: Input) -> str:
    if not item.levels:
        return "It holds measurements."
    return f"It holds {len(item.levels)} {'ordered levels' if item.kind == 'ordered' else 'categories'}."
