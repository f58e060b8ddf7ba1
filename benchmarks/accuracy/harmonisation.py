"""Train on the three largest of six lung cohorts and validate on the others, without and with ComBat.

python benchmarks/accuracy/harmonisation.py     about two minutes; needs ../shared/data
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

COHORTS = Path(__file__).resolve().parents[3] / "shared/data/tables/lung-six-centres"
TRAINING, EXTERNAL = ("HarvardRT", "Maastro", "Moffitt"), ("M-SPORE", "MUMC", "Radboud")
RECIPES = {"without ComBat": "combat: null", "with ComBat": "combat: {new_sites: estimate}"}
HASH = "general_info_ImageHash"


def external_tables(folder):
    """The external cohorts, without the scans that a training cohort holds too."""
    trained = {image for name in TRAINING for image in pd.read_csv(COHORTS / f"{name}.csv.gz")[HASH].dropna()}
    for name in EXTERNAL:
        table = pd.read_csv(COHORTS / f"{name}.csv.gz", dtype=str)
        table[~table[HASH].isin(trained)].to_csv(folder / f"{name}.csv", index=False)
    return [folder / f"{name}.csv" for name in EXTERNAL]


def run(command, tables, *options, model=()):
    arguments = [command, *model, *tables, "--outcome=surv2yr", *options]
    subprocess.run([sys.executable, "-m", "radiomics_pipeline", *arguments], check=True, stdout=subprocess.DEVNULL)


def figures(folder, recipe):
    (folder / "mine.yaml").write_text(recipe, encoding="utf-8")
    options = ["--ignore=logit_*", "--site=source", "--split=none", "--recipe", folder / "mine.yaml"]
    run("train", [COHORTS / f"{name}.csv.gz" for name in TRAINING], *options, "-o", folder / "trained")
    run(
        "validate",
        external_tables(folder),
        "--subgroup=source",
        "-o",
        folder / "external",
        model=[folder / "trained/model.zip"],
    )
    pooled = pd.read_csv(folder / "external/tables/metrics.csv").assign(subgroup="all three")
    rows = pd.concat([pooled, pd.read_csv(folder / "external/tables/subgroups.csv")]).query("model == 'final'")
    rows = rows[(rows["metric"] == "auc") | ((rows["subgroup"] == "all three") & rows["metric"].str.contains("calib"))]
    return {f"{r.metric}, {r.subgroup}": f"{r.value:.2f} ({r.lower:.2f} to {r.upper:.2f})" for r in rows.itertuples()}


def main():
    with tempfile.TemporaryDirectory() as folder:
        table = pd.DataFrame({title: figures(Path(folder), recipe) for title, recipe in RECIPES.items()})
    print(f"| | {' | '.join(table)} |\n|---|---|---|")
    for row in table.itertuples():
        print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    main()
