"""CSV, TSV and other separated text."""

import csv
import io
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from fairreport.errors import InputError, shown
from fairreport.inputs.clean.numbers import cast_or_none
from fairreport.inputs.formats.encoding import Content
from fairreport.inputs.table import HEADER_ROWS, Table, find_header, holds_all

HEAD_BYTES = 1 << 20
LARGE_BYTES = 16 << 20
_SEPARATORS = ",;\t| "
_BLOCK_BYTES = 1 << 20
_PART_BYTES = 32 << 20


@dataclass(frozen=True)
class Shape:
    """Where the table lies in the text: after `start` bytes, which are `lines_before` lines, `width` cells a row."""

    separator: str
    header: list[str]
    width: int
    start: int
    lines_before: int


def find_shape(content: Content, names: Sequence[str]) -> Shape:
    lines = content[:HEAD_BYTES].splitlines(keepends=True)[: 5 * HEADER_ROWS]
    texts = [line.decode(errors="replace").removeprefix("\ufeff") for line in lines]
    candidates = []
    for separator in _SEPARATORS:
        if separator != "," and not any(separator in text for text in texts):
            continue
        ends, rows = _first_rows(texts, separator)
        match = find_header(rows, names)
        if not match.titles:
            continue
        header, body = rows[match.row], [row for row in rows[match.row + 1 : -1] if any(row)]
        regular = len(header) > 1 and sum(len(row) == len(header) for row in body) >= len(body) / 2
        end = ends[match.row]
        shape = Shape(separator, header, _width(header, body), sum(map(len, lines[:end])), end)
        if names and holds_all(match, names) and regular:
            return shape
        # Spaces are found in any text, so they separate only when the header says so.
        candidates.append(((match.names_found, regular and separator != " ", separator != " ", match.titles), shape))
    if not candidates:
        raise InputError("The file is empty.")
    return max(candidates, key=lambda candidate: candidate[0])[1]


def _first_rows(lines: Sequence[str], separator: str) -> tuple[list[int], list[list[str]]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=_pads_quotes("".join(lines), separator))
    ends, rows = [], []
    try:
        for row in islice(reader, HEADER_ROWS):
            ends.append(reader.line_num)
            rows.append(row)
    except csv.Error:
        pass  # A very long cell ends the search; the rows above it are enough.
    return ends, rows


def _pads_quotes(text: str, separator: str) -> bool:
    """As in: 7, "White". Such quotes are not quoting to a strict parser, though they are to whoever typed them."""
    return separator != " " and f'{separator} "' in text.replace('""', "")


def _width(header: list[str], body: list[list[str]]) -> int:
    """The header's, unless the rows alone, or the header alone, end with a separator."""
    widths = {len(row) for row in body}
    if len(widths) != 1:
        return len(header)
    width = widths.pop()
    excess = [*header[width:], *(cell for row in body for cell in row[len(header) :])]
    return len(header) if any(cell.strip() for cell in excess) else width


def open_delimited(content: Content, names: Sequence[str]) -> Table:
    text = _Text(content, find_shape(content, names))
    header = text.shape.header[: text.shape.width]
    return Table(header, text.load, text.locate, load_compact=text.load_compact, separator=text.shape.separator)


@dataclass(frozen=True)
class _Text:
    content: Content
    shape: Shape

    def load(self, places: Sequence[int]) -> list[pa.ChunkedArray]:
        if len(self.content) <= self.shape.start:
            return [pa.chunked_array([], pa.string()) for _ in places]
        try:
            table = self._parse(dict.fromkeys(places, pa.string()))
        except pa.ArrowInvalid:
            self._refuse_broken_row()
            raise InputError(
                "The file cannot be read as a table. If a cell holds over 1 MB, remove that column."
            ) from None
        columns = [table[str(place)] for place in places]
        if self._has_padded_quotes():
            columns = [pc.replace_substring_regex(column, '^ +"(.*)" *$', r"\1") for column in columns]
        return list(columns)

    def load_compact(self, places: Sequence[int], numbers: Collection[int]) -> list[pa.ChunkedArray]:
        """A large file's labels and numbers are parsed as such, so that their text is never held."""
        if len(self.content) < LARGE_BYTES or self._has_padded_quotes():
            return self.load(places)
        head = self.content[:HEAD_BYTES]
        try:
            sample = _Text(head[: head.rfind(b"\n") + 1], self.shape)._parse(dict.fromkeys(places, pa.string()))
            table = self._parse({place: self._kind(sample[str(place)], place in numbers) for place in places})
        except (pa.ArrowInvalid, InputError):
            return self.load(places)
        return [table[str(place)] for place in places]

    def _kind(self, sample: pa.ChunkedArray, is_number: bool) -> pa.DataType:
        if len(sample.unique()) <= len(sample) // 10:
            return pa.dictionary(pa.int32(), pa.string())
        is_plain = is_number and self.shape.separator != ";" and cast_or_none(sample, pa.float64()) is not None
        return pa.float64() if is_plain else pa.string()

    def _has_padded_quotes(self) -> bool:
        return _pads_quotes(self.content[:HEAD_BYTES].decode(errors="replace"), self.shape.separator)

    def _parse(self, kinds: Mapping[int, pa.DataType]) -> pa.Table:
        shape = self.shape
        beyond = {str(place): pa.string() for place in range(len(shape.header), shape.width)}
        wanted = {str(place): kind for place, kind in kinds.items()} | beyond
        quoted = self.content.find(b'"', shape.start) >= 0
        options = (
            arrow_csv.ReadOptions(column_names=list(map(str, range(shape.width))), block_size=_BLOCK_BYTES),
            arrow_csv.ParseOptions(
                delimiter=shape.separator, newlines_in_values=quoted, invalid_row_handler=self._on_ragged
            ),
            arrow_csv.ConvertOptions(
                column_types=wanted,
                include_columns=list(wanted),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
        table = pa.concat_tables(arrow_csv.read_csv(pa.BufferReader(part), *options) for part in self._parts(quoted))
        overflows = any(pc.any(pc.not_equal(pc.utf8_trim_whitespace(table[name]), "")).as_py() for name in beyond)
        # A quote that is never closed swallows the lines after it without any error.
        if overflows or (quoted and self._line_count() > table.num_rows):
            self._refuse_broken_row()
        return table

    def _parts(self, quoted: bool) -> Iterator[pa.Buffer]:
        """Arrow holds all that it has split until it has converted it, so it is given a part at a time.

        Where there are quotes, a line's end may lie inside a cell, and the text stays whole.
        """
        start, size = self.shape.start, len(self.content)
        while True:
            end = (0 if quoted else self.content.find(b"\n", start + _PART_BYTES) + 1) or size
            yield pa.py_buffer(self.content)[start:end]
            if (start := end) >= size:
                return

    def locate(self, row: int) -> str:
        lines = (line for line, cells in self._records() if len(cells) == self.shape.width)
        return f"line {next(islice(lines, row, None), row + self.shape.lines_before + 1):,}"

    def _line_count(self) -> int:
        """Down to the last line that holds anything."""
        tail = self.content[-_BLOCK_BYTES:]
        body = np.frombuffer(self.content, np.uint8)[
            self.shape.start : len(self.content) - len(tail) + len(tail.rstrip())
        ]
        end = ord("\n" if self.content.find(b"\n", self.shape.start) >= 0 else "\r")
        blocks = (body[start : start + _BLOCK_BYTES] for start in range(0, len(body), _BLOCK_BYTES))
        return 1 + sum(int(np.count_nonzero(block == end)) for block in blocks)

    def _on_ragged(self, row: arrow_csv.InvalidRow) -> str:
        return "skip" if self._is_filler(row.text) else "error"

    def _is_filler(self, text: str) -> bool:
        return not text.strip(self.shape.separator + ' \t\x1a\0"')

    def _records(self, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        """Each row with the line that it starts on. This is slow, and serves only to explain a fault."""
        stream = io.BytesIO(self.content)
        stream.seek(self.shape.start)
        lines = io.TextIOWrapper(stream, "utf-8", newline="")
        reader = csv.reader(lines, delimiter=self.shape.separator, strict=strict)
        limit = csv.field_size_limit(2**31 - 1)
        line = self.shape.lines_before + 1
        try:
            for cells in reader:
                yield line, cells
                line = self.shape.lines_before + reader.line_num + 1
        except csv.Error:
            raise InputError(
                f'The row at line {line:,} has a quotation mark (") that is not closed. Close it or remove it.'
            ) from None
        finally:
            csv.field_size_limit(limit)

    def _refuse_broken_row(self) -> None:
        titles = len(self.shape.header)
        for line, cells in self._records(strict=True):
            if (len(cells) != self.shape.width or "".join(cells[titles:]).strip()) and not self._is_filler(
                "".join(cells)
            ):
                way_out = (
                    f"Put quotes round any value that holds {shown(self.shape.separator)}."
                    if len(cells) > titles
                    else "Complete the row, or remove it."
                )
                cell_count = f"{len(cells)} cell{'s' * (len(cells) != 1)}"
                raise InputError(f"The row at line {line:,} has {cell_count}, but the header has {titles}. {way_out}")
