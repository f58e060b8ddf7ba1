"""Times and statuses are read as hospitals keep them, or refused with the remedy. All patients are synthetic."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from radiomics_pipeline.outcomes.follow_up.horizons import choose_horizons
from radiomics_pipeline.outcomes.kinds import read_outcome
from radiomics_pipeline.predictor.outcome_labels import FollowUp
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables import read_table
from radiomics_pipeline.tables.join.matching import join

MONTH = 365.25 / 12
FIRST = pd.to_datetime(["2019-03-05", "2019-11-25", "2020-02-29", "2018-07-01"])
DAYS = np.array([400, 0, 31, 1500])
LAST = FIRST + pd.to_timedelta(DAYS, "D")


def joined(columns):
    table = pd.DataFrame(columns)
    return join([read_table(table.assign(ID=[f"S{row}" for row in range(len(table))]))])


def times(columns):
    status = np.resize([1, 0], len(next(iter(columns.values()))))
    return read_outcome(joined(columns | {"Status": status}), "Status", kind="survival", time=list(columns))


def statuses(cells, header="Status", **options):
    tables = joined({header: cells, "OS": np.arange(len(cells)) + 2.5})
    return read_outcome(tables, header, kind="survival", time=["OS"], **options).event


@pytest.mark.parametrize(
    ("header", "unit"),
    [
        *[
            (name, "months")
            for name in ("OS (months)", "os_months", "OSMONTHS", "生存时间（月）", "生存月数", "OS (m)")
        ],
        *[(name, "days") for name in ("days_to_event", "Survival, days", "随访天数", "5-year OS (d)")],
        ("Follow-up [yrs]", "years"),
        *[(name, None) for name in ("time", "OS.time", "5 year OS time", "M time", "生存时间")],
    ],
)
def test_the_header_gives_the_unit_and_a_time_of_zero_is_kept(header, unit):
    read = times({header: [14, 0, 3.5]})
    assert (read.labels.follow_up.unit, read.time.tolist(), read.known().all()) == (unit, [14, 0, 3.5], True)


def test_units_in_cells_are_converted_to_the_commonest_or_the_headers():
    read = times({"OS": ["14 months", "2y", "1年3个月", "3,5 mo", "0", "-999", "n/a"]})
    assert read.labels.follow_up.unit == "months"
    assert_allclose(read.time, [14, 24, 15, 3.5, 0, np.nan, np.nan])
    assert_allclose(times({"OS (days)": ["2 weeks", "30", "1 year"]}).time, [14, 30, 365.25])


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([14, -2, 3], "S1: OS is negative"),
        (["14 months", "20", "3 months"], r"S1 .*has no unit"),
        (["14", ">60", "3"], r'S1 .*">60" is not a time'),
        (["14", "60+", "3"], r'S1 .*"60\+" is not a time'),
        (["14 y", "140 y", "3 y"], "S1: OS, read in years, is over 100 years"),
        (["14", "2019-03-05", "3"], "S1 .*the cell is a date among times"),
        ([43529, 43600, 44000], "holds dates. Give --time twice"),
        ([1, 0, 1], "holds only 0 and 1"),
    ],
)
def test_a_time_that_cannot_be_trusted_is_refused_by_name(cells, message):
    with pytest.raises(InputError, match=message):
        times({"OS": cells})


def test_999_is_a_code_among_months_and_a_time_among_days():
    assert_array_equal(times({"OS": [14, 999, 60, 9999, -999, 70]}).time, [14, np.nan, 60, np.nan, np.nan, 70])
    assert_array_equal(times({"OS": [140, 999, 1600, 9999, 99]}).time, [140, 999, 1600, np.nan, 99])


@pytest.mark.parametrize(
    "form",
    ["%Y-%m-%d", "%Y/%-m/%-d", "%Y年%-m月%-d日", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y 08:30", "%d-%b-%y", None],
)
def test_two_dates_give_months_in_either_order(form):
    first, last = (dates.strftime(form) if form else dates for dates in (FIRST, LAST))
    for columns in ({"Surgery": first, "Seen": last}, {"Seen": last, "Surgery": first}):
        read = times(columns)
        assert_allclose(read.time, DAYS / MONTH)
        assert read.labels.follow_up == FollowUp(columns=("Surgery", "Seen"), unit="months")


def test_a_spreadsheets_counts_of_days_mix_with_dates_and_placeholders_are_unknown():
    read = times({"Surgery": [43529, 43529, 43529], "Seen": ["2019-03-06", "43539", "1900-01-01"]})
    assert_allclose(read.time * MONTH, [1, 10, np.nan])


@pytest.mark.parametrize("form", ["%d/%m/%y", "%y/%m/%d"])
def test_a_year_of_two_digits_is_told_from_the_day(form):
    assert_allclose(times({"A": FIRST.strftime(form), "B": LAST.strftime(form)}).time, DAYS / MONTH)


def test_the_other_column_settles_whether_the_day_comes_first():
    assert_allclose(times({"A": ["01/02/2019"] * 2, "B": ["13/02/2019", "02/03/2019"]}).time * MONTH, [12, 29])


@pytest.mark.parametrize(
    ("last", "message"),
    [
        (
            ["05/03/2020", "06/04/2020", "07/05/2020"],
            "column B: the dates could have the day",
        ),
        (["25/03/2020", "03/25/2020", "07/05/2020"], "now the day and now the month first"),
        (["2020-03-05", "2018-03-05", "2020-03-05"], "S1: A is after B"),
        (["2020-03-05", "2020-02-30", "2020-03-05"], "S1 .*not a whole date"),
        (["2020-03-05", "2020-02", "2020-03-05"], "S1 .*not a whole date"),
        ([*(f"2020-0{n}-1{n % 3}" for n in range(1, 9)), "25/03/2020"], "swapped the day and the month"),
        ([12, 30, 41], "B does not hold dates"),
        (["2020-03-05", None] * 6, "B is empty for 6 of the 6 patients without the event"),
    ],
)
def test_dates_that_cannot_be_trusted_are_refused_and_never_quoted(last, message):
    with pytest.raises(InputError, match=message) as refusal:
        times({"A": ["2019-01-01"] * len(last), "B": last})
    assert not re.search(r"20\d\d", str(refusal.value))


@pytest.mark.parametrize(
    "cells",
    [
        "1,0,0",
        "yes,no,No",
        "Dead,Alive,alive",
        "DECEASED,LIVING,LIVING",
        "1:DECEASED,0:LIVING,0:LIVING",
        "0:Dead,1:Alive,1:Alive",
        "1:Recurred/Progressed,0:DiseaseFree,0:DiseaseFree",
        "死亡,存活,失访",
        "event,censored,censored",
        "Dead,Alive,Lost to follow-up",
        "1,0,lost",
    ],
)
def test_a_plain_status_needs_no_option(cells):
    assert_array_equal(statuses([*cells.split(","), "unknown", "-999"]), [1, 0, 0, np.nan, np.nan])


@pytest.mark.parametrize(
    ("header", "cells", "options", "expected"),
    [
        ("Status", "1,2,2", {"positive": ["2"]}, [0, 1, 1]),
        ("Dead or alive", "1,0,0", {"positive": ["0"]}, [0, 1, 1]),
        ("Status (0 = dead)", "1,0,0", {"positive": ["0"]}, [0, 1, 1]),
        ("Alive", "1,0,0", {"positive": ["0"]}, [0, 1, 1]),
        ("Censored", "yes,no,no", {"negative": ["yes"]}, [0, 1, 1]),
        ("是否存活", "是,否,否", {"positive": ["否"]}, [0, 1, 1]),
        ("Status", "0,1,2", {"positive": ["1"], "negative": ["0", "2"]}, [0, 1, 0]),
        ("Status", "Alive,Dead,Died of other causes", {"positive": ["Dead", "Died of other causes"]}, [0, 1, 1]),
        ("Status", "Alive,Dead,Recurred", {"positive": ["Dead"], "negative": ["Recurred"]}, [0, 1, 0]),
    ],
)
def test_a_status_that_could_be_read_either_way_needs_its_values_named(header, cells, options, expected):
    with pytest.raises(InputError, match=f"the status {re.escape(header)} holds .*--positive"):
        statuses(cells.split(","), header)
    assert statuses(cells.split(","), header, **options).tolist() == expected


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Status (0=dead, 1=alive)", [0, 1]),
        ("Status (dead = 1, censored = 0)", [1, 0]),
        ("Status (1: Alive, 2: Dead)", [2, 1]),
        ("生存状态（0死亡 1存活）", [0, 1]),
        ("Death (1=no, 2=yes)", [2, 1]),
        ("Death within 5 years", [1, 0]),
        ("Survival status", [1, 0]),
    ],
)
def test_a_header_may_explain_its_codes(header, cells):
    assert statuses(cells, header).tolist() == [1, 0]


def test_a_third_code_is_not_censored_unasked():
    with pytest.raises(InputError, match="Say what"):
        statuses([0, 1, 2], positive=["1"])


def test_a_time_given_as_the_outcome_is_answered_with_the_right_options():
    tables = joined({"OS (months)": np.arange(10) * 3.5, "Dead": [0, 1] * 5, "N": ["N0", "N1", "N2", "N3", "N0"] * 2})
    with pytest.raises(InputError, match="give --outcome STATUS --time COLUMN"):
        read_outcome(tables, "OS (months)")
    with pytest.raises(InputError, match=r'swapped: give --outcome "Dead" --time "OS \(months\)"'):
        read_outcome(tables, "OS (months)", kind="survival", time=["Dead"])
    with pytest.raises(InputError, match="--ordered"):
        read_outcome(tables, "N")


@pytest.mark.parametrize(
    ("unit", "longest", "asked", "expected"),
    [
        ("months", 100, (), (12, 36, 60)),
        ("months", 62, (), (12, 36)),
        ("days", 3000, (), (365, 1095, 1825)),
        ("days", 120, (), (30, 60, 90)),
        (None, 2000, (), (500, 1000)),
        ("months", 100, (60, 24), (60, 24)),
    ],
)
def test_horizons_are_those_that_the_follow_up_supports(unit, longest, asked, expected):
    time, event = np.linspace(0, longest, 200), np.resize([1.0, 0.0], 200)
    assert choose_horizons(FollowUp(columns=("OS",), unit=unit), time, event, asked) == expected


@pytest.mark.parametrize(("horizon", "message"), [(61, "beyond the follow-up"), (1, "Nobody has had the event")])
def test_a_horizon_outside_the_follow_up_is_refused(horizon, message):
    with pytest.raises(InputError, match=message):
        choose_horizons(FollowUp(columns=("OS",), unit="months"), np.arange(2.0, 61), np.ones(59), [horizon])


@pytest.mark.parametrize("header", ["Status (1: no event)", "Status (death=0)", "Status (1=survival)", "Not dead"])
def test_a_header_that_hints_at_reversed_codes_is_refused(header):
    with pytest.raises(InputError, match="more than one way"):
        statuses([0, 1, 1], header)
    assert_array_equal(statuses([0, 1, 1], header, positive=["0"]), [1, 0, 0])


@pytest.mark.parametrize("header", ["Status (0: no event)", "Status (death=1)", "Overall survival"])
def test_a_header_that_agrees_with_custom_is_read(header):
    assert_array_equal(statuses([0, 1, 1], header), [0, 1, 1])


def test_yes_to_survival_is_not_taken_for_a_death():
    with pytest.raises(InputError, match="more than one way"):
        statuses(["Yes", "No"], "Overall survival")
    assert_array_equal(statuses(["Yes", "No"], "Overall survival event"), [1, 0])


def test_a_status_that_only_the_dead_have_is_refused():
    with pytest.raises(InputError, match="10 empty cells"):
        statuses(["Dead", None] * 10)
    assert_array_equal(statuses(["Dead", None, "Alive"] * 10), [1, np.nan, 0] * 10)
    assert_array_equal(statuses(["Dead"] * 19 + [None]), [1] * 19 + [np.nan])


def test_a_time_of_zero_for_all_the_living_is_refused():
    with pytest.raises(InputError, match="10 of the 10 patients without the event"):
        times({"OS (months)": np.arange(1, 21) * np.resize([1, 0], 20)})


@pytest.mark.parametrize(("column", "stray"), [("First", "1970-01-01"), ("Last", "2099-12-31")])
def test_a_date_decades_from_the_others_is_refused(column, stray):
    first = pd.date_range("2005-01-01", periods=12, freq="200D")
    dates = {"First": list(first.astype(str)), "Last": list((first + pd.Timedelta(days=400)).astype(str))}
    dates["Last"][0] = "2025-01-01"
    assert_allclose(times(dates).time * MONTH, [7305] + [400] * 11)
    dates[column][3] = stray
    with pytest.raises(InputError, match=f"S3 .*{column}.*decades"):
        times(dates)


def test_follow_up_does_not_begin_at_birth():
    with pytest.raises(InputError, match="Date of birth would count"):
        times({"Date of birth": FIRST, "Last": LAST})


def test_a_horizon_in_months_is_refused_among_days():
    days, time, event = FollowUp(columns=("OS",), unit="days"), np.arange(10.0, 2010, 10), np.ones(200)
    with pytest.raises(InputError, match="give --horizon 1095"):
        choose_horizons(days, time, event, [36])
    assert choose_horizons(days, time, event, [30, 90]) == (30, 90)
    assert choose_horizons(days, time / 10, event, [36]) == (36,)
