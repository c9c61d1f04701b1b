"""Blocks and messages as HTML, by way of the macros in templates/macros/blocks.html."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from jinja2 import Environment
from jinja2.environment import TemplateModule
from markupsafe import Markup

from fairreport.render.narrative.document import Block
from fairreport.render.narrative.messages import Argument
from fairreport.render.narrative.wording import Run, Wording


class Html:
    """`context` is what templates can use, with `show` and `show_blocks` added."""

    def __init__(self, jinja: Environment, wording: Wording, context: dict[str, Any]) -> None:
        self._jinja, self._wording = jinja, wording
        self.context = context | {"show": self.show, "show_blocks": self.show_blocks}

    def show(self, text: Argument) -> Markup:
        return self._marked_up(self._wording.runs(text))

    def show_blocks(self, *blocks: Block) -> Markup:
        return self._marked_up(blocks)

    def _marked_up(self, parts: Iterable[Block | Run]) -> Markup:
        """Each block, and each run that is more than text, goes to the macro that is named after its class."""
        return Markup().join(
            part if isinstance(part, str) else getattr(self._macros, type(part).__name__)(part) for part in parts
        )

    @cached_property
    def _macros(self) -> TemplateModule:
        return self._jinja.get_template("macros/blocks.html").make_module(self.context)
