"""The parts of a Word file beside its text: styles, lists, fonts and properties."""

import io
import uuid
import zipfile
from datetime import datetime
from pathlib import Path
from typing import Any

from docx.document import Document as File
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from font_source_sans_pro import font_files_ttf as sans
from font_source_serif_pro import font_files_ttf as serif

from fairreport.render.narrative.document import Document
from fairreport.render.report import Report
from fairreport.render.writers.html import render
from fairreport.render.writers.word.markup import legal

_PARTS = {
    "styles": (CONTENT_TYPE.WML_STYLES, RELATIONSHIP_TYPE.STYLES),
    "numbering": (CONTENT_TYPE.WML_NUMBERING, RELATIONSHIP_TYPE.NUMBERING),
    "settings": (CONTENT_TYPE.WML_SETTINGS, RELATIONSHIP_TYPE.SETTINGS),
    "fontTable": (CONTENT_TYPE.WML_FONT_TABLE, RELATIONSHIP_TYPE.FONT_TABLE),
}
# All else in python-docx's blank document is dropped, such as its thumbnail and another program's name.
_KEPT = ("officeDocument", "core-properties", "theme", "image", "header", "footer")
# Whole, so that new text can be typed in them. templates/word/fontTable.xml names them in this order.
_FONTS = (sans["SourceSansPro"], sans["SourceSansProBold"], serif["SourceSerifProBold"])
_FONT_KEY = uuid.UUID("6d0f4c52-8a3b-4e71-9c25-b7e1a4d3f860")


def saved(file: File, report: Report, document: Document, **values: Any) -> bytes:
    """`values` are for the templates."""
    package = file.part.package
    for links in (package.rels, file.part.rels):
        for key in [key for key, link in links.items() if not link.reltype.endswith(_KEPT)]:
            del links[key]
    accent = document.presentation.brand.accent[1:]
    values |= {"accent": accent if len(accent) == 6 else "".join(2 * digit for digit in accent)}
    values |= {"font_key": f"{{{str(_FONT_KEY).upper()}}}"}
    for name, (kind, link) in _PARTS.items():
        markup = render(report, f"word/{name}.xml", **values).strip()
        file.part.relate_to(Part(PackURI(f"/word/{name}.xml"), kind, markup.encode(), package), link)
    for number, path in enumerate(_FONTS, 1):
        kind = "application/vnd.openxmlformats-officedocument.obfuscatedFont"
        font = Part(PackURI(f"/word/fonts/font{number}.odttf"), kind, _obfuscated(Path(path).read_bytes()), package)
        file.part.part_related_by(RELATIONSHIP_TYPE.FONT_TABLE).relate_to(font, RELATIONSHIP_TYPE.FONT)
    _describe(file, report, document)
    file.save(content := io.BytesIO())
    return _undated(content, report.stamp)


def _describe(file: File, report: Report, document: Document) -> None:
    about = file.core_properties
    about.title = legal(report.wording.text(document.title))[:255]
    about.author = legal(document.presentation.model.author or "")[:255]
    about.language = str(report.wording.catalogue.locale).replace("_", "-")
    about.identifier, about.comments = report.stamp, ""
    about.created = about.modified = datetime.fromisoformat(report.audit.provenance.created)


def _obfuscated(font: bytes) -> bytes:
    """As ECMA-376, part 1, 17.8.1 requires of an embedded font."""
    return bytes(byte ^ key for byte, key in zip(font, 2 * _FONT_KEY.bytes[::-1], strict=False)) + font[32:]


def _undated(content: io.BytesIO, stamp: str) -> bytes:
    """The same audit gives the same bytes. The stamp is the archive's comment, which is lost when it is edited."""
    with zipfile.ZipFile(content) as dated, zipfile.ZipFile(result := io.BytesIO(), "w") as archive:
        for name in dated.namelist():
            archive.writestr(zipfile.ZipInfo(name), dated.read(name), zipfile.ZIP_DEFLATED)
        archive.comment = stamp.encode()
    return result.getvalue()
