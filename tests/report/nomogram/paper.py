"""A reader with a printed nomogram and a ruler. It knows the ink in the PDF, and nothing of how that got there."""

import math
import re
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
from pypdf import PdfReader
from pypdf.generic import ContentStream

from radiomics_pipeline.report.figures.fonts import unusual_characters
from radiomics_pipeline.report.figures.lettering import text_width
from radiomics_pipeline.report.figures.style import house_style

MILLIMETRE = 72 / 25.4


@dataclass
class Text:
    words: str
    x: float
    y: float
    size: float
    centre: float


def number(text):
    return float(text.replace("−", "-").replace(",", ""))


def squeezed(text):
    return "".join(text.split())


class Scale:
    """One line with its ticks. `labels` gives the place of each label's tick, and `beside` the words to its left."""

    def __init__(self, line, paper):
        (self.start, self.height), (self.end, _) = line
        ticks = [s for s in paper.strokes if s[0, 1] == self.height and 0 < abs(s[1, 1] - self.height) < 6]
        longest = max(abs(tick[1, 1] - self.height) for tick in ticks)
        self.labels, self.minor = {}, []
        for tick in ticks:
            if abs(tick[1, 1] - self.height) > 0.9 * longest:
                self.labels[paper.label_at(*tick[-1], upward=tick[-1, 1] > self.height)] = tick[0, 0]
            else:
                self.minor.append(tick[0, 0])
        triangles = [s for s in paper.strokes if len(s) == 4 and abs(s[1, 1] - self.height) < 1.1]
        self.pointer = triangles[0][1, 0] if triangles else None
        self.ticks = cache(self._ticks)

    def _ticks(self, *, counting):
        """Rising values and their places. With `counting`, minor ticks share the step between two labels equally."""
        known = sorted((number(label), place) for label, place in self.labels.items())
        for (low, start), (high, end) in pairwise(list(known) if counting else []):
            between = [x for x in self.minor if min(start, end) + 0.01 < x < max(start, end) - 0.01]
            values = np.linspace(low, high, len(between) + 2)[1:-1]
            known += zip(values, sorted(between, reverse=bool(end < start)), strict=True)
        return np.array(sorted(known)).T

    def place_of(self, value):
        """Where the eye puts a value: in proportion between the nearest ticks. None if that is off the line."""
        place = continued(value, *self.ticks(counting=True))
        return place if self.start - 0.01 <= place <= self.end + 0.01 else None

    def value_at(self, place):
        return continued(place, *self.ticks(counting=False)[::-1])


def continued(x, xs, ys):
    """The straight line through the two nearest points."""
    at = np.clip(np.searchsorted(xs, x), 1, len(xs) - 1)
    return ys[at - 1] + (x - xs[at - 1]) * (ys[at] - ys[at - 1]) / (xs[at] - xs[at - 1])


class Paper:
    def __init__(self, path, endpoints=1):
        page, *overleaf = PdfReader(path).pages
        found = {}

        def see(words, matrix, _text_matrix, _font, size):
            # A line comes in pieces where its font changes, and they share its origin.
            if words.strip():
                origin = (*matrix[4:], size)
                found[origin] = found.get(origin, "") + words.strip("\n")

        self.text = " ".join(page.extract_text(visitor_text=see).split())
        self.text += "".join(" " + " ".join(back.extract_text().split()) for back in overleaf)
        with house_style(unusual_characters([self.text])):
            self.texts = [
                Text(words.strip(), x, y, size, x + text_width(words.strip(), size) / 2)
                for (x, y, size), words in found.items()
            ]
        strokes = []
        for operands, operator in ContentStream(page.get_contents(), page.pdf).operations:
            if operator == b"m":
                strokes.append([])
            if operator in (b"m", b"l"):
                strokes[-1].append([float(operand) for operand in operands])
            if operator == b"h":
                strokes[-1].append(strokes[-1][0])
        self.strokes = [np.array(stroke) for stroke in strokes if len(stroke) > 1]
        level = [s for s in self.strokes if len(s) == 2 and s[0, 1] == s[1, 1]]
        *lines, _rule = sorted(level, key=lambda line: -line[0, 1])
        self.points, *self.scales, self.total = (Scale(line, self) for line in lines[:-endpoints])
        self.risks = [Scale(line, self) for line in lines[-endpoints:]]
        self.margin = min(text.x for text in self.texts)

    def label_at(self, x, y, *, upward):
        centred = sorted((t for t in self.texts if abs(t.centre - x) < 0.6), key=lambda t: t.y, reverse=not upward)
        lines = []
        for text in centred:
            if 0 < (text.y - y if upward else y - text.y) < text.size * (1.4 if lines or not upward else 0.9):
                lines, y = [text.words, *lines] if upward else [*lines, text.words], text.y
        return " ".join(lines)

    def name_of(self, scale):
        """The bold words to the left of a scale of risks."""
        size = next(text.size for text in self.texts if text.words == "Total points")
        names = [text for text in self.texts if text.x == self.margin and text.size == size]
        every = [self.total, *self.risks]
        near = [text for text in names if abs(text.y - scale.height) < 3 * size]
        return " ".join(t.words for t in near if min(every, key=lambda s: abs(s.height - t.y - size / 3)) is scale)

    def not_done(self, scale):
        """The points printed under a scale's name, which must be where its triangle stands."""
        notes = [t for t in self.texts if t.x == self.margin and t.words.endswith("]") and t.y < scale.height + t.size]
        points = number(re.search(r"\[(\S+)\]$", max(notes, key=lambda text: text.y).words)[1])
        assert abs(points - self.points.value_at(scale.pointer)) < 0.051
        return points

    def worked_out(self, scale, value):
        """The points by the table under the scales, or NaN if it says not to use the page."""
        measured = [each for each in self.scales if "[" not in next(iter(each.labels))]
        formula = [text for text in self.texts if "×" in text.words and "value" in text.words][measured.index(scale)]
        row = " ".join(text.words for text in self.texts if text.y == formula.y and text.x > formula.x)
        limits = {word: number(limit) for word, limit in re.findall(r"(least|most|under|over) (\S*\d)", row)}
        if not limits.get("under", -math.inf) <= value <= limits.get("over", math.inf):
            return math.nan
        value = min(max(value, limits.get("least", -math.inf)), limits.get("most", math.inf))
        sum_ = formula.words.replace("×", "*").replace("−", "-").replace(",", "")
        return eval(sum_, {"ln": math.log, "value": value})

    def points_of(self, scale, value, slip):
        """The points of a category's name, a number, or None for a test that was not done."""
        if value is None:
            return self.not_done(scale)
        if isinstance(value, str):
            for label in scale.labels:
                names, points = re.fullmatch(r"(.*)\[(\S+)\]", label).groups()
                if squeezed(value) in map(squeezed, [names, *names.split(" or ")]):
                    return number(points)
            assert squeezed(f"or {value}") in squeezed(self.text)
            return self.not_done(scale)
        place = scale.place_of(value)
        return self.worked_out(scale, value) if place is None else self.points.value_at(place + slip())

    def risk_of(self, values, slip=lambda: 0, row=0):
        """Follow the page's steps for one patient. `slip` gives the error of each use of the ruler, in points.

        `row` counts the scales of risks from the top.
        """
        total = sum(self.points_of(scale, value, slip) for scale, value in zip(self.scales, values, strict=True))
        if math.isnan(total):
            return total
        if (place := self.total.place_of(total)) is None:
            below, above = re.search(r"means a risk below (.*?) a risk above (.*?)\. ", self.text).groups()
            stated = below if total < self.total.value_at(self.total.start) else above
            return number(re.findall(r"(\S+)%", stated)[row]) / 100
        return float(np.clip(self.risks[row].value_at(place + slip()) / 100, 0, 1))
