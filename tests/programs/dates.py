"""Dates, times and durations: their fields, order, hashes and arithmetic, and the kinds that stay in CPython."""

from datetime import UTC, date, datetime, timedelta

from support import NAN, call, sweep, trace

DATES = [date.min, date(2024, 2, 29), date(2024, 3, 1), date(256, 12, 31), date.max]
MOMENTS = [
    datetime.min,
    datetime(2024, 2, 29, 23, 59, 59, 999999),
    datetime(2024, 3, 1),
    datetime(2024, 3, 1, fold=1),
    datetime.max,
]
SPANS = [timedelta.min, timedelta(microseconds=-1), timedelta(0), timedelta(1, 3600, 5), timedelta.max]


class Holiday(date):
    def weekday(self):
        return -1


def date_fields(day):
    return day.year, day.month, day.day, day.weekday(), day.isoweekday(), day.toordinal(), day.isoformat()


def moment_fields(moment):
    return moment.hour, moment.minute, moment.second, moment.microsecond, moment.date(), moment.fold


def span_fields(span):
    return span.days, span.seconds, span.microseconds, span.total_seconds(), bool(span), not span


def order(a, b):
    return a == b, a != b, a < b, a <= b, a > b, a >= b


def equal(a, b):
    return a == b, a != b, a in [b], (a, 1) == (b, 1)


def add(a, b):
    return a + b


def subtract(a, b):
    return a - b


def scale(span, factor):
    return span * factor, factor * span, span / factor


def ratio(a, b):
    return a / b, a % b


def tally(values):
    counts = {}
    for value in values:
        counts[value] = counts.get(value, 0) + 1
    return counts, sorted(counts, reverse=True), min(values), max(values), len(set(values))


def in_set_order(values):
    return list({value for value in values}), [hash(value) for value in values]


def classes(value):
    return isinstance(value, date), isinstance(value, datetime), isinstance(value, timedelta)


def make(year, month, day):
    return date(year, month, day), datetime(year, month, day, 12).replace(minute=day), timedelta(hours=day)


def parse(texts):
    return [datetime.fromisoformat(text).hour for text in texts], date.fromisoformat(texts[0][:10])


def rainfall_by_month(first, days):
    totals, day = {}, first
    for index in range(days):
        month = day.replace(day=1)
        totals[month] = totals.get(month, 0.0) + index % 7 * 0.1
        day += timedelta(days=1)
    return totals, f"{day:%d %b %Y} {day}"


sweep(date_fields, [*DATES, MOMENTS[1], Holiday(2024, 1, 1)])
sweep(moment_fields, [*MOMENTS, datetime(2024, 3, 1, 5, tzinfo=UTC)])
sweep(span_fields, SPANS)
for values in DATES, MOMENTS, SPANS:
    sweep(order, values, values)
    sweep(subtract, values, values)
    call(tally, values * 2)
    call(in_set_order, values)
    call(classes, values[0])
MIXED = [date(2024, 3, 1), datetime(2024, 3, 1), datetime(2024, 3, 1, tzinfo=UTC), timedelta(0), 0]
sweep(equal, MIXED, MIXED)
sweep(order, MIXED[:3], MIXED[:3])
call(tally, MIXED[:2])
sweep(add, [*DATES[:2], *MOMENTS[1:3], SPANS[3]], SPANS)
sweep(add, SPANS[1:4], DATES[:2])
sweep(scale, SPANS[2:], [0, 3, -2.5, NAN])
sweep(ratio, SPANS[1:4], SPANS[1:4])
sweep(make, [0, 2023, 2024], [2, 13], [1, 29])
call(parse, ["2024-03-01T05:06:07", "2024-03-01T09:00:00+02:00"])
trace(parse, ["2024-03-01T05:06:07", "noon"])
call(rainfall_by_month, date(2023, 12, 1), 100)
trace(rainfall_by_month, date(9999, 12, 1), 100)
