"""How the study's scans were made and outlined: the scanners, and the readers' agreement."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from radiomics_pipeline.batch.scanners import FACTS
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.stats.screening.agreement import icc_summary

NOT_STATED = "not stated"


def scanner_tables(scanners: pd.DataFrame | None, sets: Mapping[str, Sequence[str]]) -> dict[str, pd.DataFrame]:
    """Count the patients of each set by maker, kernel and so on. `sets` holds each set's IDs."""
    if scanners is None:
        return {}
    members = pd.DataFrame([(case, name) for name, ids in sets.items() for case in ids], columns=["ID", "set"])
    scans = members.merge(scanners, how="left").fillna("").replace("", NOT_STATED)
    facts = scans.melt(["ID", "set"], FACTS, var_name="fact").drop_duplicates()
    facts = facts[facts.groupby("fact")["value"].transform(lambda values: (values != NOT_STATED).any()).astype(bool)]
    counts = facts.groupby(["fact", "value", "set"]).size().rename("patients").reset_index()
    order = pd.DataFrame({"fact": counts["fact"].map(FACTS.index), "number": pd.to_numeric(counts["value"], "coerce")})
    counts = counts.loc[order.sort_values(["fact", "number"], kind="stable").index]
    return {"scanners": counts.reset_index(drop=True)} if len(counts) else {}


def agreement_tables(training: Sample, dice: pd.DataFrame | None, ids: Sequence[str]) -> dict[str, pd.DataFrame]:
    """Tabulate the ICCs, and sum them up beside the readers' overlaps. `ids` are those of the training patients."""
    tables, rows = _icc_tables(training), []
    if dice is not None:
        own = dice.assign(dice=pd.to_numeric(dice["dice"], "coerce"))[dice["ID"].isin(ids)].dropna(subset="dice")
        for region, read in own.drop_duplicates(["ID", "region"]).groupby("region"):
            rows.append(("dice", region, len(read), *_spread(read["dice"])))
    if "icc" in tables:
        rows.append(("icc", "", tables["icc"]["patients"].max(), *_spread(tables["icc"]["icc"].dropna())))
    if rows:
        quantiles = ["least", "lower_quartile", "median", "upper_quartile", "most"]
        tables["agreement"] = pd.DataFrame(rows, columns=["measure", "region", "patients", "values", *quantiles])
    return tables


def _spread(values: pd.Series) -> list[float]:
    return [len(values), *values.quantile([0, 0.25, 0.5, 0.75, 1])]


def _icc_tables(training: Sample) -> dict[str, pd.DataFrame]:
    """Tabulate each feature's ICC in the training patients who were read more than once."""
    if training.rereadings is None:
        return {}
    columns = np.flatnonzero(~np.isnan(training.rereadings).all(axis=(0, 1)))
    readings = np.concatenate([training.x[:, None, columns], training.rereadings[:, :, columns]], axis=1)
    table = pd.DataFrame({"feature": [training.inputs[column].name for column in columns], **icc_summary(readings)})
    return {"icc": table} if table["icc"].notna().any() else {}
