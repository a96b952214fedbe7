"""Dates as people write them. The right days are those that the standard library spelled."""

from datetime import date, datetime, timedelta

import numpy as np
import pytest

import goldbench as gb
from goldbench.io.columns.convert import as_column
from goldbench.io.columns.times import as_times

DAYS = [datetime(2021, 5, 3, 14, 5, 9) + timedelta(days=at) for at in range(40)]
OF_DAYS = """%Y-%m-%d|%Y/%m/%d|%Y.%m.%d|%d/%m/%Y|%m/%d/%Y|%m/%d/%y|%d.%m.%y|%d-%m-%Y|%d-%b-%Y
%d-%b-%y|%d %B %Y|%B %d, %Y|%A, %B %d, %Y|%d%b%Y|%Y%m%d|%d%m%Y|%Y年%m月%d日|%G-W%V-%u
%Y %b %d|%d. %B %Y"""
OF_SECONDS = """%a, %d %b %Y %H:%M:%S GMT|%a %b %d %H:%M:%S %Y|%a %b %d %H:%M:%S +0000 %Y
%d%b%Y:%H:%M:%S|%Y%m%d%H%M%S|%Y%m%dT%H%M%SZ|%Y%m%d_%H%M%S|%Y-%m-%dT%H:%M:%SZ|%m/%d/%Y %I:%M:%S %p"""
MONTHS = [date(2023, month, 1) for month in range(1, 13)] + [date(2024, 1, 1)]


def forms(text):
    return text.replace("\n", "|").split("|")


def read(cells, form=None):
    (column,) = as_times([as_column(cells, "when")], form)
    return [datetime.fromisoformat(text).replace(tzinfo=None) for text in column.texts()]


def midnights(days):
    return [datetime(day.year, day.month, day.day) for day in days]


@pytest.mark.parametrize("form", forms(OF_DAYS))
def test_days(form):
    assert read([day.strftime(form) for day in DAYS]) == midnights(DAYS)


@pytest.mark.parametrize("form", forms(OF_SECONDS))
def test_moments(form):
    assert read([day.strftime(form) for day in DAYS]) == DAYS


@pytest.mark.parametrize("form", forms("%Y-%m|%Y%m|%b %Y|%B %Y|%b-%y|%m/%Y|%YM%m|%Y-%b"))
def test_months(form):
    assert read([month.strftime(form) for month in MONTHS]) == midnights(MONTHS)


@pytest.mark.parametrize("form", forms("%G-W%V|%GW%V|%G%V|Week %V %G"))
def test_weeks_run_over_the_new_year(form):
    mondays = [date(2020, 11, 2) + timedelta(weeks=at) for at in range(20)]
    assert read([day.strftime(form) for day in mondays]) == midnights(mondays)


@pytest.mark.parametrize("form", ["{y}Q{q}", "Q{q} {y}", "{y}-Q{q}", "{y} Q{q}", "{q}Q{y}"])
def test_quarters(form):
    cells = [form.format(y=day.year, q=day.month // 3 + 1) for day in MONTHS[::3]]
    assert read(cells) == midnights(MONTHS[::3])


def test_whole_numbers_that_spell_days_are_days():
    assert read([int(day.strftime("%Y%m%d")) for day in DAYS]) == midnights(DAYS)


def test_a_column_has_one_reading():
    assert read(["01/02/2024", "13/02/2024"])[0] == datetime(2024, 2, 1)
    assert read(["01/02/2024", "02/13/2024"])[0] == datetime(2024, 1, 2)
    with pytest.raises(gb.InputError, match="13/2024"):
        read(["13/01/2024", "01/13/2024"])


def test_two_readings_stop_and_the_remedy_settles_them():
    with pytest.raises(gb.InputError, match='date_format="%d/%m/%Y" or date_format="%m/%d/%Y"'):
        read(["01/02/2024", "03/04/2024"])
    assert read(["01/02/2024"], "%d/%m/%Y") == [datetime(2024, 2, 1)]
    assert read(["01/02/2024"], "%m/%d/%Y") == [datetime(2024, 1, 2)]


def test_a_stray_year_is_refused_before_any_period_is_made():
    truth, days = np.arange(200) % 2, [day.strftime("%Y-%m-%d") for day in DAYS] * 5
    past = gb.score(truth, truth)
    with pytest.raises(gb.InputError, match="9999"):
        gb.monitor(None, truth, truth, time=[*days[1:], "9999-12-31"], period="hour", against=past)
