<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
{# The look of css/base.css and css/print.css. Sizes are in half points, borders in eighths, and lengths in twentieths. #}
{# Word insists on the order of elements. It knows its own styles by their English names, in every language. #}
{% set muted, rule = "55606E", "D9DEE4" %}
{% macro font(size=0, colour="", bold=False, serif=False) %}
{% if serif %}<w:rFonts w:ascii="Source Serif Pro" w:hAnsi="Source Serif Pro"/>{% endif %}
{% if bold %}<w:b/><w:bCs/>{% endif %}
{% if colour %}<w:color w:val="{{ colour }}"/>{% endif %}
{% if size %}<w:sz w:val="{{ size }}"/><w:szCs w:val="{{ size }}"/>{% endif %}
{% endmacro %}
{% macro space(before, after, line=240) %}<w:spacing w:before="{{ before }}" w:after="{{ after }}" w:line="{{ line }}" w:lineRule="auto"/>{% endmacro %}
{% macro border(side, size, colour, gap=0) %}<w:{{ side }} w:val="single" w:sz="{{ size }}" w:space="{{ gap }}" w:color="{{ colour }}"/>{% endmacro %}
{% macro paragraph(id, name, letters="", base="Normal", next="") %}
<w:style w:type="paragraph" w:styleId="{{ id }}"><w:name w:val="{{ name }}"/><w:basedOn w:val="{{ base }}"/>{% if next %}<w:next w:val="{{ next }}"/>{% endif %}<w:qFormat/><w:pPr>{{ caller() }}</w:pPr><w:rPr>{{ letters }}</w:rPr></w:style>
{% endmacro %}
{% macro character(id, name, letters) %}
<w:style w:type="character" w:styleId="{{ id }}"><w:name w:val="{{ name }}"/><w:qFormat/><w:rPr>{{ letters }}</w:rPr></w:style>
{% endmacro %}
{% macro margins(side) %}<w:tblCellMar><w:left w:w="{{ side }}" w:type="dxa"/><w:right w:w="{{ side }}" w:type="dxa"/></w:tblCellMar>{% endmacro %}
<w:styles xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">
<w:docDefaults><w:rPrDefault><w:rPr><w:rFonts w:ascii="Source Sans Pro" w:hAnsi="Source Sans Pro" w:cs="Arial"/>{{ font(20) }}<w:lang w:val="{{ language }}"/></w:rPr></w:rPrDefault></w:docDefaults>
<w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/><w:qFormat/><w:pPr><w:widowControl/></w:pPr><w:rPr>{{ font(colour="1B2430") }}</w:rPr></w:style>
<w:style w:type="table" w:default="1" w:styleId="TableNormal"><w:name w:val="Normal Table"/></w:style>

{% call paragraph("BodyText", "Body Text") %}{{ space(120, 120, 259) }}{% endcall %}
{% call paragraph("Title", "Title", font(39, bold=True, serif=True), next="BodyText") %}<w:keepNext/>{{ space(320, 120, 226) }}{% endcall %}
{% call paragraph("Heading1", "heading 1", font(31, bold=True, serif=True), next="BodyText") %}<w:keepNext/><w:keepLines/><w:numPr><w:numId w:val="1"/></w:numPr><w:pBdr>{{ border("top", 12, accent, 6) }}</w:pBdr>{{ space(480, 140) }}<w:outlineLvl w:val="0"/>{% endcall %}
{% call paragraph("Heading2", "heading 2", font(24, bold=True), next="BodyText") %}<w:keepNext/><w:keepLines/>{{ space(300, 80) }}<w:outlineLvl w:val="1"/>{% endcall %}
{% call paragraph("Heading3", "heading 3", font(21, bold=True), next="BodyText") %}<w:keepNext/><w:keepLines/>{{ space(240, 60) }}<w:outlineLvl w:val="2"/>{% endcall %}
{% call paragraph("TOCHeading", "TOC Heading", font(31, bold=True, serif=True), next="BodyText") %}<w:keepNext/><w:pBdr>{{ border("top", 12, accent, 6) }}</w:pBdr>{{ space(480, 140) }}{% endcall %}
{% call paragraph("TOC1", "toc 1") %}<w:tabs><w:tab w:val="left" w:pos="400"/><w:tab w:val="right" w:pos="{{ width }}"/></w:tabs>{{ space(70, 70) }}{% endcall %}
{% call paragraph("ListBullet", "List Bullet") %}<w:numPr><w:numId w:val="2"/></w:numPr>{{ space(50, 50, 259) }}{% endcall %}
{% call paragraph("ListNumber", "List Number") %}<w:numPr><w:numId w:val="3"/></w:numPr>{{ space(100, 100, 259) }}{% endcall %}
{% call paragraph("Caption", "caption", font(bold=True), next="BodyText") %}<w:keepNext/><w:keepLines/>{{ space(220, 30) }}{% endcall %}
{% call paragraph("CaptionNote", "Caption Note", font(17, muted), next="BodyText") %}<w:keepNext/><w:keepLines/>{{ space(0, 60) }}{% endcall %}
{% call paragraph("Figure", "Figure", next="BodyText") %}{{ space(0, 120) }}{% endcall %}
{% call paragraph("Note", "Note", font(17, muted)) %}{{ space(100, 120) }}{% endcall %}
{% call paragraph("Story", "Story", font(22)) %}{{ space(120, 240, 259) }}{% endcall %}
{% call paragraph("Reading", "Reading", font(16, muted)) %}<w:pBdr>{{ border("bottom", 4, rule, 5) }}</w:pBdr>{{ space(60, 60) }}{% endcall %}
{% call paragraph("Recommendation", "Recommendation") %}<w:keepLines/><w:pBdr>{{ border("top", 4, "F1F4F8", 6) }}{{ border("left", 24, accent, 8) }}{{ border("bottom", 4, "F1F4F8", 6) }}{{ border("right", 4, "F1F4F8", 8) }}</w:pBdr><w:shd w:val="clear" w:color="auto" w:fill="F1F4F8"/>{{ space(240, 240, 259) }}<w:ind w:left="220" w:right="170"/>{% endcall %}
{% call paragraph("Fact", "Fact", font(16)) %}<w:ind w:right="120"/>{% endcall %}
{% call paragraph("PictureText", "Picture Text", font(17)) %}<w:ind w:right="120"/>{% endcall %}
{% call paragraph("Equation", "Equation", font(26)) %}<w:keepNext/><w:jc w:val="center"/>{% endcall %}
{% call paragraph("EquationNote", "Equation Note", font(17, muted)) %}<w:jc w:val="center"/>{% endcall %}
{% call paragraph("Gap", "Gap", font(8)) %}<w:spacing w:line="140" w:lineRule="exact"/>{% endcall %}
{% call paragraph("TableText", "Table Text", font(19)) %}{{ space(45, 45) }}{% endcall %}
{% call paragraph("TableFigure", "Table Figure", font(19)) %}{{ space(45, 45) }}<w:jc w:val="right"/>{% endcall %}
{% call paragraph("DenseTableText", "Dense Table Text", font(16), "TableText") %}{{ space(30, 30) }}{% endcall %}
{% call paragraph("DenseTableFigure", "Dense Table Figure", font(16), "TableFigure") %}{{ space(30, 30) }}{% endcall %}
{% call paragraph("Header", "header", font(17, muted)) %}{{ space(0, 160) }}{% endcall %}
{% call paragraph("Footer", "footer", font(17, muted)) %}<w:jc w:val="right"/>{% endcall %}
{% call paragraph("Masthead", "Masthead", font(22, bold=True)) %}{{ space(40, 0) }}{% endcall %}
{% call paragraph("MastheadRule", "Masthead Rule", font(4)) %}<w:pBdr>{{ border("bottom", 18, accent) }}</w:pBdr><w:spacing w:after="100" w:line="80" w:lineRule="exact"/>{% endcall %}
<w:style w:type="paragraph" w:styleId="Marking"><w:name w:val="Marking"/><w:basedOn w:val="Normal"/><w:rPr><w:b/><w:caps/><w:color w:val="{{ muted }}"/><w:spacing w:val="13"/>{{ font(16) }}</w:rPr></w:style>

{{ character("Strong", "Strong", font(bold=True)) }}
{{ character("Label", "Label", font(colour=muted)) }}
{{ character("Small", "Small", font(16, muted)) }}
{{ character("LargeFigure", "Large Figure", font(44, bold=True)) }}
{{ character("Outside", "Outside", font(colour="B3261E", bold=True)) }}
{{ character("Inconclusive", "Inconclusive", font(colour="855700", bold=True)) }}
{{ character("Within", "Within", font(colour="1C6B43", bold=True)) }}
{{ character("NotAssessed", "Not Assessed", font(colour=muted, bold=True)) }}
<w:style w:type="character" w:styleId="Hyperlink"><w:name w:val="Hyperlink"/><w:rPr><w:color w:val="12436D"/><w:u w:val="single"/></w:rPr></w:style>

<w:style w:type="table" w:styleId="Layout"><w:name w:val="Layout"/><w:basedOn w:val="TableNormal"/><w:tblPr>{{ margins(0) }}</w:tblPr></w:style>
<w:style w:type="table" w:styleId="ReportTable"><w:name w:val="Report Table"/><w:basedOn w:val="TableNormal"/>
<w:tblPr><w:tblBorders>{{ border("bottom", 4, rule) }}{{ border("insideH", 4, rule) }}</w:tblBorders>{{ margins(70) }}</w:tblPr>
<w:tblStylePr w:type="firstRow"><w:tcPr><w:tcBorders>{{ border("bottom", 6, "1B2430") }}</w:tcBorders><w:vAlign w:val="bottom"/></w:tcPr></w:tblStylePr></w:style>
</w:styles>
