"""A chart's specification, laid out again for a phone: its panels stacked, and long names above their rows."""

import json
from collections.abc import Iterable
from itertools import product
from typing import Any

from fairreport.render.charts.style import label_width, lines_in
from fairreport.render.names import Lines, wrapped

Spec = dict[str, Any]

WIDTH = 336
_LETTERS = 48
# Beside their rows, wider names than this would leave the marks too little room.
_WIDEST_MARGIN = 110
# Bars have their figures at their ends.
_OVERHANG = 26
_LINE, _ROW = 13, 27


def is_wide(spec: Spec) -> bool:
    return bool(spec.get("spec", spec)["width"] * spec.get("columns", 1) > WIDTH - 40 or _names(spec, "y"))


def narrowed(spec: Spec) -> Spec:
    """A row of data may hold, under `narrow`, the values that differ here."""
    rows, across, down = spec["datasets"]["rows"], _names(spec, "x"), _names(spec, "y")
    above = label_width(down) > _WIDEST_MARGIN or (len(across) > 6 and bool(down))
    width = WIDTH - (8 if above else label_width(down) + 8 if down else 58)
    wraps = _rewrapped(rows, ["panel"], width // 7)
    if above or not down:
        wraps |= _rewrapped(rows, ["group", "row", "step", "stage"], _LETTERS if down else _LETTERS - 8)
    if down and across:
        wraps |= _rewrapped(rows, ["column"], max(5, width // len(across) // 7))
    spec = _with(spec | {"datasets": {"rows": [row | row.get("narrow", {}) for row in rows]}}, wraps)
    panel = spec.get("spec", spec)
    panel["width"] = width
    if "facet" in spec:
        # Each panel needs its own axis, since the last one's is a screen away.
        spec |= {"columns": 1, "spacing": 20, "resolve": {"axis": {"x": "independent"}}}
    elif down:
        panel["width"] -= _OVERHANG
    for encoding in (one for layer in panel["layer"] for one in layer.get("encoding", {}).values()):
        if legend := encoding.get("legend"):
            legend["columns"] = max(1, width // (label_width(encoding["scale"]["domain"]) + 34))
        if title := (encoding.get("axis") or {}).get("title"):
            encoding["axis"]["title"] = wrapped(title, _LETTERS)
    if above:
        _put_names_above(spec, panel)
    return spec


def _put_names_above(spec: Spec, panel: Spec) -> None:
    names = _names(spec, "y")
    room = _LINE * lines_in(names) + 7
    step = room + (panel["height"] / len(names) if _encodings(spec, "yOffset") else _ROW)
    panel["height"] = step * len(names)
    band = {"type": "band", "domain": names, "paddingInner": room / step, "paddingOuter": room / step / 2, "align": 1}
    up = {"expr": f"-{_LINE} * (length(split(datum.value, '\\n')) - 1) - {(step - room) / 2 + 1}"}
    axis = {"title": None, "labelAlign": "left", "labelPadding": 0, "labelBaseline": "bottom", "labelOffset": up}
    for encoding in _encodings(spec, "y"):
        encoding |= {"scale": band, "axis": axis | {"zindex": 1}}
    if "facet" in spec:
        # An axis that panels share is drawn under their marks.
        spec["resolve"]["axis"]["y"] = "independent"


def _encodings(spec: Spec, channel: str) -> list[Spec]:
    """Those that set out names along a channel."""
    found = (layer.get("encoding", {}).get(channel, {}) for layer in spec.get("spec", spec)["layer"])
    return [one for one in found if one.get("type") == "nominal"]


def _names(spec: Spec, channel: str) -> list[str]:
    return next((one["scale"]["domain"] for one in _encodings(spec, channel)), [])


def _rewrapped(rows: Iterable[Spec], fields: Iterable[str], letters: int) -> dict[str, str]:
    texts = (row.get(field) for row, field in product(rows, fields))
    return {text: wrapped(text, letters) for text in texts if isinstance(text, Lines)}


def _with(spec: Spec, wraps: dict[str, str]) -> Any:
    """A copy in which each name is replaced, in the data and wherever the names are listed."""

    def replaced(part: Spec) -> Spec:
        for key in part.keys() & {"domain", "sort"}:
            part[key] = [wraps.get(one, one) for one in part[key]] if isinstance(part[key], list) else part[key]
        return part

    spec = json.loads(json.dumps(spec), object_hook=replaced)
    for row in spec["datasets"]["rows"]:
        row |= {field: wraps[value] for field, value in row.items() if isinstance(value, str) and value in wraps}
    return spec
