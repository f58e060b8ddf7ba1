"""The order of an outcome's levels is right, or refused with the remedy."""

import numpy as np
import pandas as pd
import pytest

from radiomics_pipeline.outcomes.ordered import Ordered
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables import read_table
from radiomics_pipeline.tables.join.matching import join


def read(cells, **options):
    table = pd.DataFrame({"ID": [f"S{row}" for row in range(len(cells))], "y": cells})
    return Ordered.read(join([read_table(table)]), "y", **options)


@pytest.mark.parametrize(
    "levels",
    [
        "N0,N1,N2,N3",
        "pN0,pN1,pN2,pN3a,pN3b",
        "Tis,T1a,T1b,T2,T4a",
        "I,II,III,IV",
        "0,IA,IB,IIA,IIIC,IV",
        "STAGE I,STAGE II,STAGE III,STAGE IV",
        "Ⅰ期,Ⅱ期,Ⅲ期,Ⅳ期",
        "0,1,2,10",
        "-1,0,1",
        "0,0.5,1,2",
        "5,6,7,8,9",
        "none,mild,moderate,severe",
        "无,轻度,中度,重度",
        "高分化,中分化,低分化",
        "0,1-2,3-6,≥7",
        "-,+,++,+++",
        "TRG0,TRG1,TRG2,TRG3",
    ],
)
def test_known_scales_are_put_in_order(levels):
    levels = levels.split(",")
    places = np.random.default_rng(0).permutation(np.arange(len(levels)).repeat(3))
    outcome = read([levels[place] for place in places])
    assert outcome.level.tolist() == places.tolist() and len(outcome.levels) == len(levels)


@pytest.mark.parametrize("cells", ["N0,N1,N2,NX", "T1,T2,T3,pTx", "I,II,III,X", "1,2,3,unknown", "0,1,2,"])
def test_a_level_that_was_not_assessed_is_unknown(cells):
    outcome = read(cells.split(","))
    assert outcome.known().tolist() == [True, True, True, False] and len(outcome.levels) == 3


def test_spellings_of_one_level_are_one_in_any_order_of_rows():
    cells = ["Stage I", "I", "2", "II", "iii", "III"]
    assert read(cells).level.tolist() == [0, 0, 1, 1, 2, 2]
    assert read(cells).levels == read(cells[::-1]).levels


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("CR,PR,SD,PD", "order is not known. List the levels with `tables: {types"),
        ("N0,N1,N2,N+", "order is not known"),
        ("N0,N1,N3,N3a,N3b", '"N3" and "N3a" overlap'),
        ("cN0,cN1,pN1,pN2", "overlap"),
        ("0,1,2,3,9", '--missing "y=9"'),
        ("-1,0,1,2,3", '--missing "y=-1"'),
        ("-99,1,2,3", '--missing "y=-99"'),
        ("N0,N1,NX", "leave out --ordered"),
        ("1.3,2.71,0.4,5.5", "is not a measurement"),
        (",".join(map(str, range(30))), "at most 12"),
    ],
)
def test_an_order_that_cannot_be_known_is_refused(cells, message):
    with pytest.raises(InputError) as refusal:
        read(cells.split(","))
    assert message in str(refusal.value)


def test_listed_levels_give_the_order_and_take_in_their_parts():
    assert read(["PD", "cr", "SD", "PR"], levels=["CR", "PR", "SD", "PD"]).level.tolist() == [3, 0, 2, 1]
    assert read(["N3b", "pN1", "N3", "N3a"], levels=["N0", "N1", "N2", "N3"]).level.tolist() == [3, 1, 3, 3]
    assert read(["Stage IIIC", "IA1", "2"], levels=["I", "II", "III"]).level.tolist() == [2, 0, 1]
    with pytest.raises(InputError, match='S1: the outcome y is "N3", which is none of N0, N3a, N3b'):
        read(["N0", "N3"], levels=["N0", "N3a", "N3b"])


def test_it_takes_no_event():
    with pytest.raises(InputError, match="Leave out --positive"):
        read(["N0", "N1", "N2"], positive=["N2"])
