"""report.docx: the report as a Word document that can be edited. Its look is in templates/word."""

import docx
from docx.document import Document as File

from fairreport.render.narrative.catalogue import tokens
from fairreport.render.narrative.document import Document
from fairreport.render.narrative.messages import Verbatim, say
from fairreport.render.report import Report
from fairreport.render.writers.word import package
from fairreport.render.writers.word.body import Body
from fairreport.render.writers.word.markup import Element, field, paragraph, run, w
from fairreport.render.writers.word.pictures import logo
from fairreport.render.writers.word.tables import grid

# In twentieths of a point. The margins are the PDF's.
_PAPERS = {"A4": (11906, 16838), "Letter": (12240, 15840)}
_MARGINS = {"top": 1190, "right": 1134, "bottom": 1077, "left": 1134, "header": 600, "footer": 500, "gutter": 0}
_LOGO = (2260, 400)


def word(report: Report) -> bytes:
    report = report.isolating()
    document, file = report.document(screen=False), docx.Document()
    width, height = _PAPERS[document.presentation.brand.paper]
    body = Body(report, file.part, width - _MARGINS["left"] - _MARGINS["right"])
    page = w("sectPr", w("pgSz", w=width, h=height), w("pgMar", **_MARGINS), w("titlePg"))
    file.element.body[:] = [*body.elements(document.blocks), page]
    _add_margins(file, document, body)
    return package.saved(file, report, document, width=body.width, lists=body.lists)


def _add_margins(file: File, document: Document, body: Body) -> None:
    """A masthead on the first page, and the title on the others. Each has the marking, and its number."""
    (section,), text = file.sections, body.text
    brand, marking = document.presentation.brand, document.presentation.marking
    title = (Verbatim(f"{brand.name} ·") if brand.name else None, document.title)

    def marked() -> list[Element]:
        return [paragraph("Marking", text.runs(Verbatim(marking)))] if marking else []

    masthead = [paragraph("Masthead", text.runs(title))]
    if brand.logo:
        alt = brand.name or text.wording.text(say("logo"))
        picture = logo(brand.logo).run(section.first_page_header.part, body.ids, alt, *_LOGO)
        cells = [masthead, [paragraph("Masthead", [picture], w("jc", val="right"))]]
        masthead = [grid("Layout", [body.width - _LOGO[0], _LOGO[0]], [cells])]
    section.first_page_header.part.element[:] = [*marked(), *masthead, paragraph("MastheadRule", [])]
    section.header.part.element[:] = [*marked(), paragraph("Header", text.runs(title))]
    for footer in (section.first_page_footer, section.footer):
        parts = tokens(text.wording.catalogue.sentence("paper.page"))
        runs = (
            field({"page": "PAGE", "pages": "NUMPAGES"}[name]) if name else [run(words)] for *_, name, words in parts
        )
        footer.part.element[:] = [paragraph("Footer", [one for some in runs for one in some])]
