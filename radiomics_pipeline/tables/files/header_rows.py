"""Which rows of a sheet are its header, and the name that they give each column."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile, zip_longest

from radiomics_pipeline.tables.cells.table import as_text
from radiomics_pipeline.tables.cells.values import means_unknown, parse_cell
from radiomics_pipeline.tables.files.slicer import has_features_in_rows
from radiomics_pipeline.tables.headers.names import header_key, numbers_patients, split_header
from radiomics_pipeline.tables.headers.units import parse_unit, same_unit

Row = Sequence[str | float | None]
Merges = Mapping[int, Mapping[int, int]]  # by row, the first and last column of each cell that is merged sideways

HEAD_ROWS = 50  # the header is among these, once comments are passed over
UNNAMED = re.compile(r"|Unnamed: \d+(?:_level_\d+)?|\.\.\.\d+")
_CELLS_INSPECTED = 40
_MOST_HEADER_ROWS = 4
# What a lone title has beneath it in place of a name: a reference range, a key to codes, or more words.
_REMARK = re.compile(r"^[<>≤≥(（]|^[\d.]+ ?[-–~]|=|^[a-z]+ [a-z]")
_CODE = re.compile(r"[a-z\d_.]+|[A-Z\d_.]+")
_ID = re.compile(r"(?i:(?:^|[\W_])id)$|编号$")


@dataclass(frozen=True)
class Header:
    """The columns' names, and what else the header says of them, by position."""

    names: Sequence[str]
    end: int = 0  # the number of rows before the first patient's
    groups: Mapping[int, str] = field(default_factory=dict)
    descriptions: Mapping[int, str] = field(default_factory=dict)


def names_id(cell: str) -> bool:
    """Tell whether a column of this name would hold IDs."""
    return header_key(cell) == "id" or numbers_patients(cell) or bool(_ID.search(cell))


def count_comments(rows: Sequence[Row]) -> int:
    """Return how many rows at the top are `#` comments. A header may begin with `#` too: then no other follows it."""
    marked = len(list(takewhile(lambda row: next(filter(None, map(as_text, row)), "#")[0] == "#", rows)))
    head = _texts(rows[: marked + HEAD_ROWS]) if marked else []
    if not head or (marked < len(head) and _is_header(head[marked], head[marked + 1 :])):
        return marked
    width = max(sum(map(bool, row)) for row in head[-HEAD_ROWS:])
    for at in reversed(range(marked)):
        cells = list(filter(None, head[at]))
        spans = len(cells) >= max(width - 1, min(width, 2))
        if spans and not any(map(parse_cell, cells)) and not re.match(r"#\S*\d", cells[0]):  # #17 is a patient
            return at
    return marked


def read_header(rows: Sequence[Row], merges: Merges | None = None) -> Header:
    """Return the header under any titles: one row, group titles over names, or a row of codes and a row of labels."""
    head = _texts(rows[:HEAD_ROWS])
    if not head:
        return Header([])
    # Among Slicer's features is one called Id, which must not pass for a header.
    if from_slicer := [at for at, row in enumerate(head) if has_features_in_rows(row)]:
        return Header(head[from_slicer[0]], from_slicer[0] + 1)
    top = bottom = _main_row(head)
    while top and bottom - top < _MOST_HEADER_ROWS - 1 and _holds_group_titles(head[top - 1], head[top]):
        top -= 1
    while bottom - top < _MOST_HEADER_ROWS - 1 and _continues(head[top : bottom + 1], head[bottom + 1 :]):
        bottom += 1
    if top == bottom and _holds_labels(head[top], head[top + 1 :]):
        codes, labels = _codes_first(head[top], head[top + 1])
        return Header(codes, top + 2, descriptions={slot: label for slot, label in enumerate(labels) if label})
    if top == bottom:
        return Header([_without_comment_mark(cell) for cell in head[top]], top + 1)
    return _stacked(head[top : bottom + 1], [(merges or {}).get(at) for at in range(top, bottom + 1)], bottom + 1)


def are_units(cells: Sequence[str]) -> bool:
    """Tell whether a row holds units. In a row of data, a lone M or L is a sex or a side."""
    units = list(filter(None, map(_bare, cells)))
    known = [unit for unit in units if parse_unit(unit)]
    telling = any(len(unit) > 1 or unit == "%" for unit in known)
    return telling and 2 * len(known) >= len(units) and not any(map(parse_cell, units))


def with_unit(title: str, cell: str) -> str:
    """Return the title with the unit that the cell under it holds, if it holds one."""
    own, unit = split_header(title)[1], _bare(cell)
    return f"{title} ({unit})" if parse_unit(unit) and not (own and same_unit(own, unit)) else title


def _bare(unit: str) -> str:
    return unit.strip("()[]（）-")


def _texts(rows: Sequence[Row]) -> list[list[str]]:
    return [[as_text(cell) for cell in row] for row in rows]


def _without_comment_mark(name: str) -> str:
    """`#ID` is the ID, while the mark in `# of nodes` is part of the name."""
    return name.lstrip("# ") if name.startswith("#") and names_id(name.lstrip("# ")) else name


def _main_row(head: list[list[str]]) -> int:
    """The first row that names an ID column or, failing that, holds mostly names and spans the table."""
    filled = [[cell for cell in row if cell] for row in head]
    width = max(map(len, filled))
    spanning = [at for at, cells in enumerate(filled) if 2 * len(cells) > width and len(set(cells)) >= min(width, 2)]
    named = [at for at in spanning if _are_names(filled[at])]
    with_id = [at for at in named if any(map(names_id, filled[at][:_CELLS_INSPECTED]))]
    return [*with_id, *named, *spanning, 0][0]


def _are_names(cells: Sequence[str]) -> bool:
    sample = cells[:_CELLS_INSPECTED]
    return 4 * sum(parse_cell(cell) is not None for cell in sample) <= len(sample)


def _is_header(row: list[str], body: list[list[str]]) -> bool:
    """Whether no cell is like those beneath it, and some cell names an ID or stands over numbers."""
    if any(map(parse_cell, row)):
        return False
    telling = False
    for slot in [slot for slot, cell in enumerate(row) if cell][:_CELLS_INSPECTED]:
        # The row next to this one may be part of the header too, and repeat a merged cell.
        column = [other[slot] for other in body[len(body) > 2 :] if slot < len(other)]
        column = [cell for cell in column if not means_unknown(cell)]
        over_numbers = 2 * sum(parse_cell(cell) is not None for cell in column) > len(column)
        if _is_like(row[slot], column):
            return False
        telling = telling or over_numbers or names_id(row[slot])
    return telling


def _is_like(cell: str, column: list[str]) -> bool:
    """Whether it could be one of these values: it is missing, recurs, or is built like them, as P17 is like P204."""
    pattern = re.sub(r"\d+", "0", cell)
    alike = sum(re.sub(r"\d+", "0", other) == pattern for other in column)
    return means_unknown(cell) or cell in column or 2 * alike > len(column)


def _holds_group_titles(upper: list[str], lower: list[str]) -> bool:
    """Whether the row above a header belongs to it. A title of the whole table is one cell, at its left edge."""
    titles = {cell for cell in upper if cell}
    if not titles or not any(lower) or any(parse_cell(cell) or re.search("^#|[:：]", cell) for cell in titles):
        return False
    start, table_start = (next(slot for slot, cell in enumerate(row) if cell) for row in (upper, lower))
    return start < len(lower) and (len(titles) > 1 or start > table_start or names_id(upper[start]))


def _continues(header: list[list[str]], rest: list[list[str]]) -> bool:
    """Whether the next row names the columns under these group titles."""
    if len(rest) < 2:
        return False
    pairs = list(zip_longest(header[-1], rest[0], fillvalue=""))
    titles = [title for title, _ in pairs]
    start = next((slot for slot, title in enumerate(titles) if title), len(titles))
    shared = {s for s in range(start + 1, len(pairs)) if pairs[s][1] and titles[s] in ("", titles[s - 1])}
    shared -= {slot for row in header[:-1] for slot, title in enumerate(row) if title and not titles[slot]}
    if [names_id(name) and not title for title, name in pairs if name] == [True]:
        return True  # pandas gives the name of its index a row of its own
    merged = [bool(title) and title == name for title, name in pairs]
    under_id = [name for title, name in pairs if names_id(title)]
    if not shared and not any(merged):
        # Where each group has one column, the row gives itself away by having no ID.
        lacks_id = not under_id[0] if under_id else not any(rest[0][: start + 1]) and sum(map(bool, rest[0])) > 1
        return lacks_id and not are_units(rest[0]) and _is_header(rest[0], rest[1:])
    if any(name and not names_id(name) for name in under_id) and not any(map(names_id, rest[0])):
        return False
    lone = [pair for slot, pair in enumerate(pairs) if slot not in shared and slot + 1 not in shared]
    # Where the layout leaves no doubt, the lower names may be anything, such as the days 1, 3 and 7.
    if shared and under_id and any(title for title, _ in lone) and all(name in ("", title) for title, name in lone):
        return True
    names = [name if title != name or names_id(name) else "" for title, name in pairs]
    # A row of labels repeats some codes by chance. A merged cell is likely to be the first, and titles are no codes.
    has_merged_id = merged[start] and not all(_CODE.fullmatch(title) for title in titles if title)
    return (bool(shared) or has_merged_id) and _is_header(names, rest[1:])


def _holds_labels(header: list[str], rest: list[list[str]]) -> bool:
    """Whether the next row says in other words what each column holds."""
    if len(rest) < 2 or not _is_header(rest[0], rest[1:]) or are_units(rest[0]):
        return False
    labels = list(filter(None, rest[0]))
    # One word among numbers is more likely to be a first patient's result.
    if sum(parse_cell(cell) is not None for cell in rest[1]) < 2 and not any(map(names_id, labels)):
        return False
    return len(set(labels)) == len(labels) >= max(0.8 * sum(map(bool, header)), 2)


def _codes_first(upper: list[str], lower: list[str]) -> tuple[list[str], list[str]]:
    """Codes hold fewer spaces and less beyond ASCII than labels do. Between equals, the row that says ID wins."""

    def wordiness(row: list[str]) -> tuple[int, bool]:
        quantities = [split_header(cell)[0] for cell in row]
        return sum(" " in one or not one.isascii() for one in quantities), "id" not in map(header_key, row)

    if wordiness(lower) < wordiness(upper) and sum(map(bool, lower)) >= sum(map(bool, upper)):
        return lower, upper
    return upper, lower


def _stacked(rows: list[list[str]], merges: list[Mapping[int, int] | None], end: int) -> Header:
    """Each column takes its lowest name. A name that occurs under two groups takes its group's title too."""
    cells = [
        ["" if UNNAMED.fullmatch(cell) else cell for cell in column] for column in zip_longest(*rows, fillvalue="")
    ]
    for level, merged in enumerate(merges[:-1]):
        spanned = {slot for first, last in (merged or {}).items() for slot in range(first + 1, last + 1)}
        for slot, (left, column) in enumerate(pairwise(cells), start=1):
            # Without merged cells to tell, a title reaches to the next one.
            reaches = any(left[level + 1 :]) and any(column[level + 1 :]) and left[:level] == column[:level]
            alone = set(left[level + 1 :]) <= {left[level], ""}
            if not column[level] and (slot in spanned if merged else reaches and not alone):
                column[level] = left[level]
    names, groups = [], {}
    widths = Counter(cell for column in cells for cell in {" ".join(cell.split()) for cell in column})
    for slot, column in enumerate(cells):
        *titles, name = list(dict.fromkeys(" ".join(cell.split()) for cell in column if cell)) or [""]
        # In capitals, DM and PS are diabetes and performance status, and no units.
        if titles and are_units([name]) and not (name.isalpha() and name.isupper()):
            name = with_unit(titles.pop(), name)
        elif titles and _REMARK.search(name) and not titles[-1].islower() and widths[titles[-1]] == 1:
            name = titles.pop()
        names.append(name)
        if titles:
            groups[slot] = " ".join(titles)
    counts = Counter(map(header_key, names))
    for slot, group in groups.items():
        if counts[header_key(names[slot])] > 1 or parse_cell(names[slot]):
            names[slot] = f"{group} {names[slot]}"
    return Header(names, end, groups)
