"""Vega draws the charts in a worker, while this process goes on with the page."""

import json
import re
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache, partial
from operator import call
from pathlib import Path
from typing import Any

from fairreport.render.worker import Workers, next_item

# Any letter or sign that vl-convert's own font, which has Arial's widths, may lack.
_FOREIGN = re.compile("[^\0-\u017f\u2013\u2014\u2018-\u201e\u2026\u202f\u2212€≈≤≥▲●○■]")


def svg(spec: dict[str, Any]) -> Future[str]:
    text = json.dumps(spec, ensure_ascii=False)
    return (_WITH_SYSTEM_FONTS if _FOREIGN.search(text) else VEGA).submit(_drawn, json.dumps(spec))


def png(svg: Callable[[], str], scale: float, fonts: Path) -> Future[bytes]:
    """`svg` may wait for its picture. `fonts` is a folder, which would change a chart's layout in Vega's own worker."""
    return _PAINTER.submit(_painted, scale, str(fonts), later=map(call, [svg]))


def _painted(scale: float, fonts: str) -> bytes:
    return _with_fonts(fonts).svg_to_png(next_item(), scale=scale)


@cache
def _with_fonts(folder: str) -> Any:
    import vl_convert

    vl_convert.register_font_directory(folder)
    return vl_convert


def _drawn(spec: str) -> str:
    import vl_convert

    # Charts carry their data with them, so no address is allowed.
    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])


# The first chart starts the JavaScript engine.
_workers = partial(Workers, "vl-convert could not draw a chart", partial(_drawn, '{"mark": "point"}'))
# To measure text in an installed font, vl-convert opens its file for every letter, which nearly doubles a chart's time.
VEGA = _workers({"FONTCONFIG_FILE": str(Path(__file__).with_name("vega_fonts.conf"))})
_WITH_SYSTEM_FONTS = _workers()
_PAINTER = Workers("vl-convert could not draw a picture", int)
