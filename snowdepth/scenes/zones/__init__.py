"""Totals of a map by basin and by elevation band."""

from importlib.util import find_spec

from snowdepth.errors import MissingExtraError

if not all(map(find_spec, ("exactextract", "pyogrio", "shapely"))):
    raise MissingExtraError("Totalling by zone", "geo")
