"""Dates as people write them. Cells are brought into one spelling, which Polars then parses."""

from dataclasses import dataclass

import polars as pl

DAY_FIRST, MONTH_FIRST, YEAR_FIRST, WEEKS = "day first", "month first", "year first", "weeks"
_UNMISTAKABLE = ("%Y %m %d", "%Y %b %d", "%d %b %Y", "%b %d %Y", "%G w %V %u", "%Y%m%d")
_SHORT_YEARS = ("%d %b %y", "%b %d %y")
READINGS = {
    YEAR_FIRST: ("%Y p %m %d", "%y %m %d"),
    DAY_FIRST: ("%d %m %Y", "%d %m %y", "%d%m%Y"),
    MONTH_FIRST: ("%m %d %Y", "%m %d %y", "%m%d%Y"),
    WEEKS: ("%G p %V %u",),
}
"""The formats that each reading adds. `p` stands before the period in six digits, as 202401."""

_ISO = ("%Y-%m-%d", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f")
_ZONES = {
    **dict.fromkeys(("z", "utc", "gmt", "wet"), 0),
    **{"bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9, "kst": 9, "aest": 10},
    **{"edt": -4, "est": -5, "cdt": -5, "cst": -6, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8},
}
_CLOCK = (
    r"(?:\sat\s|[t\s:_])(?<hour>\d\d?):(?<minute>[0-5]\d)(?::(?<second>[0-6]\d(?:\.\d+)?))?"
    rf"\s*(?:(?<half>[ap])\.?m\.?)?\s*(?<zone>{'|'.join(_ZONES)})?"
    r"\s*(?:(?<sign>[+-])(?<hours>\d\d?):?(?<minutes>\d\d)?)?"
)
_CLOCK_SPELLINGS = {
    r"\s*[\[(][a-z/_ ]+[\])]$": "",
    r"^(\d{8})[t _]?(\d\d)$": "${1} ${2}:00",
    r"^(\d{8})[t _]?(\d\d)(\d\d)$": "${1} ${2}:${3}",
    r"^(\d{8})[t _]?(\d\d)(\d\d)(\d\d)": "${1} ${2}:${3}:${4}",
    r"(-\d\d)[t ](\d\d)$": "${1} ${2}:00",
    r"(:\d\d:\d\d),(\d)": "${1}.${2}",
    r"\s(\d\d?)\s*([ap]m)\b": " ${1}:00${2}",
    r"\s(\d\d?)h(\d\d)$": " ${1}:${2}",
}
_DAY_SPELLINGS = {
    r"^(\d{4}-\d\d-\d\d)/\d{4}-\d\d-\d\d$": "${1}",
    r"\b(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|of|the)\b": " ",
    r"(\d)(?:st|nd|rd|th)\b": "${1}",
    r"\b(?:week|wk|kw|cw)": "w",
    r"([a-z]+)": " ${1} ",
    r"\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*": "${1}",
    r"[\s,./'_年月日년월일-]+": " ",
    r"^ | $": "",
    r"^(\d) q ": "q ${1} ",
    r"^([qhw] \d+) (\d\d)$": "${1} 20${2}",
    r"^([qhw] \d+) (\d{4})$": "${2} ${1}",
    **{rf" q {quarter}$": f" {3 * quarter - 2}" for quarter in (1, 2, 3, 4)},
    **{rf" h {half}$": f" {6 * half - 5}" for half in (1, 2)},
    r"^(\d\d?|[a-z]{3}) (\d{4})$": "${2} ${1}",
    r"^([a-z]{3} \d\d)$": "1 ${1}",
    r"^(\d{4})(\d\d)$": "${1} p ${2} 1",
    r"^(\d{4}) (?:m )?(\d\d?|[a-z]{3}|w \d\d?)$": "${1} ${2} 1",
    r"^(\d{7})$": "0${1}",
}


@dataclass(frozen=True, eq=False)
class Dates:
    """One reading of some cells, with null where it does not fit."""

    local: pl.Series
    offsets: pl.Series | None = None
    """From UTC, where cells name a zone."""

    def gather(self, rows: pl.Series) -> "Dates":
        offsets = None if self.offsets is None else self.offsets.gather(rows)
        return Dates(self.local.gather(rows), offsets)


def iso_dates(cells: pl.Series) -> Dates | None:
    """The quick way with what programs write: None unless every cell is in one form of ISO 8601."""
    for form in (form + zone for form in _ISO for zone in ("", "%#z")):
        if _parsed(cells.drop_nulls().head(1), form).has_nulls():
            continue
        if (found := _parsed(cells, form)).null_count() > cells.null_count():
            return None
        if not form.endswith("z"):
            return Dates(found)
        utc = found.dt.replace_time_zone(None)
        offsets = _parsed(cells.str.head(19), form.removesuffix("%#z")) - utc.dt.truncate("1s")
        return Dates(utc + offsets, offsets)
    return None


def readings_of(cells: pl.Series, stated: str | None) -> dict[str, Dates]:
    """Each way to read the cells, by name. `stated` is a format as `strptime` takes it."""
    text = _respelled(cells.str.to_lowercase().str.strip_chars(), _CLOCK_SPELLINGS)
    since_midnight, offsets = _clock(text)
    written = text.str.replace(_CLOCK, " ").str.strip_chars(" ,")
    if stated is not None:
        form = stated.replace(".%f", "%.f")
        whole = _parsed(cells, form).dt.replace_time_zone(None)
        if "%z" in form:
            return {stated: Dates(whole if offsets is None else whole + offsets, offsets)}
        return {stated: Dates(whole.fill_null(_parsed(written, form) + since_midnight), offsets)}
    days = _respelled(written, _DAY_SPELLINGS)
    known = _first_fit(days, _UNMISTAKABLE + _SHORT_YEARS)
    found = {
        name: Dates(known.fill_null(_first_fit(days, forms)) + since_midnight, offsets)
        for name, forms in READINGS.items()
    }
    # Nobody starts with a year of two digits and goes on with slashes or dots.
    if written.str.contains(r"^\d\d?[./]\d\d?[./]\d\d$").any():
        del found[YEAR_FIRST]
    return found


def _respelled(text: pl.Series, spellings: dict[str, str]) -> pl.Series:
    for pattern, replacement in spellings.items():
        text = text.str.replace_all(pattern, replacement)
    return text


def _clock(text: pl.Series) -> tuple[pl.Series, pl.Series | None]:
    """The time of day, and the offset from UTC if any cell gives one."""

    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Float64).fill_null(0)

    half, zone = pl.col("half"), pl.col("zone").replace_strict(_ZONES, default=0)
    of_twelve = number("hour") % 12 + 12 * (half == "p")
    hour = pl.when(half.is_null()).then(number("hour")).otherwise(of_twelve)
    offset = (number("hours") + number("minutes") / 60) * (1 - 2 * pl.col("sign").eq_missing("-"))
    seconds = {
        "clock": pl.when(hour <= 24).then(3600 * hour + 60 * number("minute") + number("second")),
        "offset": 3600 * (zone + offset),
    }
    fields = text.str.extract_groups(_CLOCK).struct.unnest()
    found = fields.select(**seconds).select((pl.all() * 1e6).round().cast(pl.Int64))
    zoned = found["offset"].abs().sum() > 0
    found = found.cast(pl.Duration("us"))
    return found["clock"], found["offset"] if zoned else None


def _first_fit(days: pl.Series, forms: tuple[str, ...]) -> pl.Series:
    fits = [_parsed(days, form).alias(form) for form in forms]
    return pl.select(pl.coalesce(fits)).to_series()


def _parsed(cells: pl.Series, form: str) -> pl.Series:
    """`%Y` would also take two digits, for a year of antiquity."""
    moments = cells.str.to_datetime(form, time_unit="us", strict=False)
    return moments.set(moments.dt.year() < 1000, None)
