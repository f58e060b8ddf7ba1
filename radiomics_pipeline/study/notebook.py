"""Results in short, as a notebook shows them."""

from collections.abc import Iterable
from html import escape

import pandas as pd


def auc_grid(metrics: pd.DataFrame, by: str) -> pd.DataFrame:
    """Return the AUCs or C-indices with their intervals as text, by the values of `by` and by set."""
    aucs = metrics[metrics["metric"].isin(["auc", "c_index"])]
    cells = [
        "" if pd.isna(value) else f"{value:.3f}" if pd.isna(lower) else f"{value:.3f} ({lower:.3f} to {upper:.3f})"
        for value, lower, upper in aucs[["value", "lower", "upper"]].to_numpy()
    ]
    grid = aucs.assign(cell=cells).pivot(index=by, columns="set", values="cell").fillna("")
    sets = sorted(aucs["set"].unique(), key=lambda name: name not in ("cv", "cv-selected"))
    return grid.reindex(index=aucs[by].unique(), columns=sets).rename_axis(index=None, columns=None)


def notebook_html(title: str, table: pd.DataFrame, sentences: Iterable[str]) -> str:
    """Return a title, a table and sentences as HTML. Users' text is escaped, and is not taken for a formula."""
    paragraphs = "".join(f"<p>{escape(sentence)}</p>" for sentence in sentences)
    content = f"<p><b>{escape(title)}</b></p>{table.to_html(border=0)}{paragraphs}"
    return f'<div class="tex2jax_ignore mathjax_ignore">{content}</div>'
