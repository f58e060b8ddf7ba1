"""What one topic gives to the report: its part of the page, its verdicts and its sentences for the methods."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from string import Template
from typing import Self, get_args

from radiomics_pipeline.predictor.outcome_labels import OutcomeKind
from radiomics_pipeline.report.blocks import Block, ReportTable
from radiomics_pipeline.report.figures.chart import Chart
from radiomics_pipeline.report.terms import Terms, capitalised
from radiomics_pipeline.study.results import Results

Sentences = Callable[[Results], Iterable[str]]
# It also takes the name of the set of patients to judge.
Verdict = Callable[[Results, str], Iterable[str]]

# A heading of the answer that several topics share.
TRAINING_CHECKS = "Further checks, within the training set"


class Aspect(Enum):
    """What a verdict on a set of patients is about, in the order of the answer."""

    DISCRIMINATION = auto()
    CALIBRATION = auto()
    COMPARISON = auto()
    STABILITY = auto()


class Concern(Enum):
    """What a caution is about, in the order of the answer."""

    TRAINING = auto()
    TESTING = auto()
    OTHER = auto()


class MethodsStep(Enum):
    """The steps of a study, in the order in which the methods text tells them."""

    DATA = auto()
    SELECTION = auto()
    MODELS = auto()
    CHOICE = auto()
    EVALUATION = auto()


@dataclass(frozen=True, eq=False)
class Section:
    """One topic. Each function takes the results, and yields nothing if they lack its data.

    A section without blocks or charts is left off the page. Sentences that share an aspect, a heading, a concern or a
    step come in the order of their sections. Its texts may name fields of `Terms`, as in `$concordance`.
    """

    id: str  # the anchor in the page
    title: str
    guide: str = ""  # how to read it
    charts: Sequence[Callable[[Results], Iterable[Chart]]] = ()
    blocks: Sequence[Callable[[Results], Iterable[Block]]] = ()  # tables and prose, shown below the charts
    headline: Sentences | None = None  # what qualifies a claim that the model beats chance
    verdicts: Mapping[Aspect, Verdict] = field(default_factory=dict)  # on each set that is large enough for one
    findings: Mapping[str, Sentences] = field(default_factory=dict)  # by heading, below those on the sets
    cautions: Mapping[Concern, Sentences] = field(default_factory=dict)
    methods: Mapping[MethodsStep, Sentences] = field(default_factory=dict)
    main: bool = False  # all its blocks stand in the main part; otherwise each block and chart says where it belongs
    kinds: Collection[OutcomeKind] = get_args(OutcomeKind)  # of outcome; any other's report lacks the section

    def worded(self, terms: Terms) -> Self:
        """Return the section with its anchor, title and guide in the words of one kind of outcome."""
        anchor, title, guide = (
            Template(text).safe_substitute(vars(terms)) for text in (self.id, self.title, self.guide)
        )
        return replace(self, id=anchor, title=capitalised(title), guide=guide)

    def make_charts(self, results: Results) -> list[Chart]:
        """Draw the section's figures. Call it inside `house_style`."""
        return [chart for make in self.charts for chart in make(results)]

    def make_blocks(self, results: Results) -> list[Block]:
        """Return the section's tables and prose, without those that are empty."""
        made = (block for make in self.blocks for block in make(results))
        return [block for block in made if (block.rows if isinstance(block, ReportTable) else block.lines)]
