<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
<w:numbering xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">
{% for id, style, format, text, indent in [(1, "Heading1", "decimal", "%1", 460), (2, "ListBullet", "bullet", "•", 280), (3, "ListNumber", "decimal", "%1.", 360)] %}
<w:abstractNum w:abstractNumId="{{ id }}"><w:multiLevelType w:val="singleLevel"/><w:lvl w:ilvl="0"><w:start w:val="1"/><w:numFmt w:val="{{ format }}"/><w:pStyle w:val="{{ style }}"/><w:lvlText w:val="{{ text }}"/><w:lvlJc w:val="left"/><w:pPr><w:ind w:left="{{ indent }}" w:hanging="{{ indent }}"/></w:pPr><w:rPr><w:color w:val="55606E"/></w:rPr></w:lvl></w:abstractNum>
{% endfor %}
{% for id in (1, 2, 3) %}
<w:num w:numId="{{ id }}"><w:abstractNumId w:val="{{ id }}"/></w:num>
{% endfor %}
{% for id in lists %}
<w:num w:numId="{{ id }}"><w:abstractNumId w:val="3"/><w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride></w:num>
{% endfor %}
</w:numbering>
