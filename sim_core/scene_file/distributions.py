"""Reads and writes an emitter's property values: constants, and distributions that agents draw from."""

from collections.abc import Collection, Mapping
from types import MappingProxyType

from ..base import limits
from ..base.values import BODY_LIMITS, Distribution, Mapped, Normal, OneOf, Range, Value
from ..scene.controls import CHANNELS
from .common.properties import property_names, read_value, written_value
from .common.table import Table
from .common.text import without_empty

_DEVIATIONS = 4  # from the mean, to the ends that are not given
_UNBOUNDED = Range(-limits.NUMBER, limits.NUMBER)


def read_distributions(table: Table, maps: Collection[str]) -> Mapping[str, Value | Distribution]:
    """Reads an emitter's properties: for each, a value or the distribution that agents draw it from."""
    return MappingProxyType({name: _read_distribution(table, name, maps) for name in property_names(table)})


def _read_distribution(owner: Table, name: str, maps: Collection[str]) -> Value | Distribution:
    bounds = BODY_LIMITS.get(name)
    if not isinstance(owner[name], Mapping):
        return read_value(owner, name, bounds)
    table = owner.table(name)
    table.allow_only("min", "max", "mean", "deviation", "one_of", "weights", "map", "channel")
    if "map" in table:
        return _read_mapped(table, maps, bounds)
    if "one_of" in table or "weights" in table:
        return _read_one_of(table, bounds)
    if "mean" in table or "deviation" in table:
        return _read_normal(table, bounds or _UNBOUNDED)
    return read_value(owner, name, bounds)


def _read_normal(table: Table, bounds: Range) -> Normal:
    table.allow_only("mean", "deviation", "min", "max")
    mean = table.number("mean", least=bounds.min, most=bounds.max)
    deviation = table.number("deviation", least=0)
    default = _default_range(mean, deviation, bounds)
    low = table.number("min", default.min, least=bounds.min, most=mean)
    return Normal(mean, deviation, Range(low, table.number("max", default.max, least=mean, most=bounds.max)))


def _default_range(mean: float, deviation: float, bounds: Range) -> Range:
    spread = _DEVIATIONS * deviation
    return Range(max(mean - spread, bounds.min), min(mean + spread, bounds.max))


def _read_one_of(table: Table, bounds: Range | None) -> OneOf:
    table.allow_only("one_of", "weights")
    options = _read_options(table, bounds)
    weights = tuple(table.numbers("weights").tolist()) if "weights" in table else (1.0,) * len(options)
    if len(weights) != len(options) or min(weights) < 0 or not any(weights):
        table.fail(f'"weights" must be {len(options)} numbers, none negative, and one above 0.')
    return OneOf(options, weights)


def _read_options(table: Table, bounds: Range | None) -> tuple[Value, ...]:
    listed = table["one_of"]
    most = limits.PROPERTIES
    is_list = isinstance(listed, list) and 0 < len(listed) <= most
    if not is_list or any(isinstance(option, Mapping) or option is None for option in listed):
        table.fail(f'"one_of" must list from 1 to {most:,} plain values, such as ["red", "blue"].')
    return tuple(read_value(Table({"one_of": option}, table.where), "one_of", bounds) for option in listed)


def _read_mapped(table: Table, maps: Collection[str], bounds: Range | None) -> Mapped:
    """Reads a distribution that takes each agent's value from a parameter map."""
    table.allow_only("map", "channel", *(("one_of",) if "one_of" in table else ("min", "max")))
    name = table.reference("map", maps, "parameter map") or ""
    channel = table.choice("channel", (*CHANNELS, "colour"), "brightness")
    if channel == "colour":
        table.refuse("a colour is a vector", "min", "max", "one_of")
        return Mapped(name, None, None, ())
    if "one_of" in table:
        return Mapped(name, channel, None, _read_options(table, bounds))
    if "min" not in table and "max" not in table and not bounds:
        return Mapped(name, channel, None, ())
    least, most = bounds or _UNBOUNDED
    ends = (table.number(key, least=least, most=most) for key in ("min", "max"))
    return Mapped(name, channel, Range(*ends), ())


def written_distribution(name: str, value: Value | Distribution) -> object:
    match value:
        case Normal(mean, deviation, ends):
            default = _default_range(mean, deviation, BODY_LIMITS.get(name, _UNBOUNDED))
            return {"mean": mean, "deviation": deviation, **({} if ends == default else ends._asdict())}
        case OneOf(options, weights):
            return {"one_of": list(map(written_value, options)), "weights": list(weights)}
        case Mapped(source, channel, span, options):
            more = span._asdict() if span else without_empty(one_of=list(map(written_value, options)))
            return {"map": source, "channel": channel or "colour", **more}
    return written_value(value)
