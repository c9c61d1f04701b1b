<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
<w:fonts xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships">
<w:font w:name="Source Sans Pro"><w:altName w:val="Calibri"/><w:family w:val="swiss"/><w:pitch w:val="variable"/><w:embedRegular r:id="rId1" w:fontKey="{{ font_key }}"/><w:embedBold r:id="rId2" w:fontKey="{{ font_key }}"/></w:font>
<w:font w:name="Source Serif Pro"><w:altName w:val="Cambria"/><w:family w:val="roman"/><w:pitch w:val="variable"/><w:embedBold r:id="rId3" w:fontKey="{{ font_key }}"/></w:font>
</w:fonts>
