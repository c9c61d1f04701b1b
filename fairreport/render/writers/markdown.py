"""Blocks as Markdown that reads the same on GitHub and on Hugging Face."""

import html
import re
from collections.abc import Iterable
from dataclasses import dataclass

from fairreport.render.narrative import document as d
from fairreport.render.narrative.messages import Argument, LineBreak, Styled
from fairreport.render.narrative.wording import TextRun, Wording
from fairreport.render.writers.text import printable

# What would start emphasis, a link, a cell, mathematics, a list, a mention or an emoji.
_SPECIAL = re.compile(r"[\\`*_\[\]|~$#!@]|^[-+=]|(?:(?<=^\d)|(?<=^\d\d))[.)](?= )|:(?=//|\w+:)|(?<=www)\.")


@dataclass(frozen=True)
class Markdown:
    wording: Wording

    def blocks(self, blocks: d.Blocks) -> str:
        return "\n\n".join(self._block(block) for block in blocks if block)

    def _block(self, block: d.Block) -> str:
        match block:
            case d.Heading(text, level):
                return f"{'#' * level} {self._line(text)}"
            case d.Paragraph():
                return self._line(block.text)
            case d.Items(paragraphs, numbered):
                return "\n".join(f"{'1.' if numbered else '-'} {self._line(one.text)}" for one in paragraphs)
            case d.TableBlock(caption, headings, rows, style):
                rule = "|:--|" + (":--|" if "prose" in style else "--:|") * (len(headings) - 1)
                grid = [self._row(headings), rule, *(self._row(row.cells) for row in rows)]
                return "\n".join([self._block(d.Heading(caption, 4)), "", *grid])
        raise TypeError(f"Markdown has no form for {type(block).__name__}.")

    def _row(self, cells: Iterable[Argument]) -> str:
        return f"| {' | '.join(map(self._line, cells))} |"

    def _line(self, text: Argument) -> str:
        return "".join(map(self._run, self.wording.runs(text))).strip()

    def _run(self, run: TextRun) -> str:
        if isinstance(run, Styled) and run.style == "b":
            return f"**{self._line(run.text)}**"
        if isinstance(run, LineBreak):
            return "<br>"
        text = printable(run if isinstance(run, str) else self.wording.text(run))
        return _SPECIAL.sub(r"\\\g<0>", html.escape(text, quote=False).replace("&amp; ", "& "))
