"""Prints seeded random values as Python does, each with the data that it stands for: `printed.py SEED COUNT`."""

import collections
import dataclasses
import datetime as dt
import enum
import json
import math
import pprint
import random
import struct
import sys
import uuid
from decimal import Decimal
from zoneinfo import ZoneInfo, available_timezones

rng = random.Random(int(sys.argv[1]))
Point = collections.namedtuple("Point", "x label")
Note = dataclasses.make_dataclass("Note", ["text"])
Sign = enum.Enum("Sign", {"MORE": ">", "ONE": 1})
PIECES = [*"ab '\"\\\n\r\t\0\x7f\xa0é\u2028😀\U000e0001[](){}<>,:#", "None", "nan", "\\n", "a few more words "]
# A machine without a zone database has none of these.
ZONES = sorted(available_timezones() & {"Etc/UTC", "America/New_York", "Europe/Dublin", "Australia/Lord_Howe"})


def text():
    return "".join(rng.choices(PIECES, k=rng.randrange(12)))


def zone(names):
    offset = dt.timedelta(seconds=rng.randrange(-86399, 86400))
    fixed = [None, dt.timezone.utc, dt.timezone(offset), dt.timezone(dt.timedelta(hours=-5), "EST")]
    return rng.choice(fixed + [ZoneInfo(name) for name in names])


def clock():
    return rng.randrange(4), rng.randrange(60), rng.choice([0, 59]), rng.choice([0, rng.randrange(10**6)])


def moment():
    # Clocks change early on a Sunday in these months.
    day = dt.date(rng.randrange(1990, 2024), rng.choice([3, 4, 10, 11]), rng.randrange(1, 29))
    day += dt.timedelta(days=6 - day.weekday())
    return dt.datetime(day.year, day.month, day.day, *clock(), tzinfo=zone(ZONES), fold=rng.randrange(2))


def scalar():
    """A value, and its data."""
    kind = rng.randrange(8)
    if kind == 0:
        value = rng.choice([None, True, False, rng.randrange(-99, 99), rng.randrange(-(2**63), 2**64)])
        return value, value
    if kind == 1:
        value = rng.choice([struct.unpack("d", rng.randbytes(8))[0], rng.random(), math.inf, -math.inf, math.nan])
        return value, value if math.isfinite(value) else None
    if kind == 2:
        value = Decimal(f"{rng.randrange(-(10**22), 10**22) // 10 ** rng.randrange(22)}E{rng.randrange(-25, 5)}")
        return value, float(value) if Decimal(repr(float(value))) == value else str(value)
    if kind == 3:
        time = dt.time(*clock(), tzinfo=zone([]), fold=rng.randrange(2))
        value = rng.choice([moment(), moment(), time, dt.date.fromordinal(rng.randrange(1, 3_000_000))])
        return value, value.isoformat()
    if kind == 4:
        value = uuid.UUID(int=rng.getrandbits(128))
        return value, str(value)
    value = text()
    return value, value


def other():
    """A value that stays its source text."""
    number = complex(rng.choice([0, 1e30, math.nan]), rng.uniform(-1, 1))
    ordered = collections.OrderedDict(a=text())
    span = dt.timedelta(seconds=rng.randrange(10**6))
    value = rng.choice([text().encode(), number, Point(1, text()), Note(text()), ordered, span, len, *Sign])
    return value, repr(value)


def container(depth, leaves):
    pairs = [
        container(depth - 1, leaves) if depth and rng.randrange(3) == 0 else rng.choice(leaves)()
        for _ in range(rng.randrange(5))
    ]
    values, data = [value for value, _ in pairs], [data for _, data in pairs]
    kind = rng.randrange(5)
    if kind == 0:
        members = rng.choice([set, frozenset])(rng.sample(range(8), rng.randrange(2)))
        return members, list(members)
    if kind < 3:
        keys = [rng.choice([text() + str(index), index + 10]) for index in range(len(pairs))]
        return dict(zip(keys, values)), dict(zip(keys, data))
    return rng.choice([list, tuple])(values), data


for _ in range(int(sys.argv[2])):
    # `pprint` lays out the other values in its own way, so their source text would not be their `repr`.
    is_pretty = rng.randrange(4) == 0
    value, data = container(3, [scalar] if is_pretty else [scalar, scalar, scalar, other])
    print(json.dumps({"text": pprint.pformat([value], width=40) if is_pretty else repr([value]), "data": [data]}))
