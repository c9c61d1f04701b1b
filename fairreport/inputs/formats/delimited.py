"""CSV, TSV and other separated text. Arrow parses every value; `csv` only finds the header and a faulty line."""

import csv
import io
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from fairreport.errors import InputError, shown
from fairreport.inputs.formats.content import BLOCK_BYTES, LARGE_BYTES, Content, count_of, stream_of
from fairreport.inputs.table import HEADER_ROWS, Table, find_header
from fairreport.limits import MOST_ROW_BYTES

_SEPARATORS = ",;\t| "
_SAMPLE_BYTES = 1 << 20
_TOO_LONG = f"is longer than {MOST_ROW_BYTES >> 20} MB. Remove the column that holds such long text."


@dataclass(frozen=True)
class DelimitedText:
    """UTF-8 text whose rows begin after `start` bytes, which are `lines_before` lines, and have `width` cells.

    pads_quotes: as in `7, "White"`. Such quotes are not quoting to a strict parser, but are to whoever typed them.
    """

    content: Content
    separator: str
    pads_quotes: bool
    header: list[str]
    width: int
    start: int
    lines_before: int

    def as_table(self) -> Table:
        header = self.header[: self.width]
        return Table(header, self.load, self.locate, load_compact=self.load_compact, separator=self.separator)

    def load(self, places: Sequence[int]) -> list[pa.ChunkedArray]:
        return self._columns(dict.fromkeys(places, pa.string()))

    def load_compact(self, places: Sequence[int], numbers: Collection[int]) -> list[pa.ChunkedArray]:
        """A large file's labels and numbers are parsed as such, so that their text is never held."""
        if len(self.content) < LARGE_BYTES or self.pads_quotes:
            return self.load(places)
        head = self.content[: self.content.rfind(b"\n", 0, _SAMPLE_BYTES) + 1]
        with suppress(pa.ArrowInvalid, InputError):
            samples = zip(places, replace(self, content=head).load(places), strict=True)
            return self._columns({place: self._kind(sample, place in numbers) for place, sample in samples})
        return self.load(places)

    def _kind(self, sample: pa.ChunkedArray, is_number: bool) -> pa.DataType:
        if pc.max(pc.binary_length(sample)).as_py() == 1:
            return pa.string()  # `encode` takes such letters as their own codes.
        if len(sample.unique()) <= len(sample) // 10:
            return pa.dictionary(pa.int32(), pa.string())
        with suppress(pa.ArrowInvalid):
            return sample.cast(pa.float64()).type if is_number and self.separator != ";" else pa.string()
        return pa.string()

    def _columns(self, kinds: Mapping[int, pa.DataType]) -> list[pa.ChunkedArray]:
        batches = list(self.batches(kinds, streamed=False))
        return [pa.chunked_array([batch[at] for batch in batches], kind) for at, kind in enumerate(kinds.values())]

    def batches(self, kinds: Mapping[int, pa.DataType], streamed: bool = True) -> Iterator[list[pa.Array]]:
        """The columns at some places, a block of rows at a time. A fault may be raised after the last block.

        Streaming holds one block in memory, but parses on one core.
        """
        if len(self.content) <= self.start:
            return
        beyond = {str(place): pa.string() for place in range(len(self.header), self.width)}
        wanted = {str(place): kind for place, kind in kinds.items()} | beyond
        rows, overflows, has_quotes = 0, False, self.content.find(b'"', self.start) >= 0
        try:
            parsed = (arrow_csv.open_csv if streamed else arrow_csv.read_csv)(
                stream_of(self.content, self.start),
                arrow_csv.ReadOptions(column_names=list(map(str, range(self.width))), block_size=MOST_ROW_BYTES),
                arrow_csv.ParseOptions(
                    delimiter=self.separator,
                    quote_char=has_quotes and '"',
                    newlines_in_values=has_quotes,
                    invalid_row_handler=self._on_ragged,
                ),
                arrow_csv.ConvertOptions(
                    column_types=wanted, include_columns=list(wanted), null_values=[""], strings_can_be_null=True
                ),
            )
            for batch in parsed if streamed else parsed.to_batches():
                rows += len(batch)
                overflows |= any(pc.any(pc.match_substring_regex(batch[name], r"\S")).as_py() for name in beyond)
                columns = batch.columns[: len(kinds)]
                if self.pads_quotes:
                    columns = [pc.replace_substring_regex(column, '^ +"(.*)" *$', r"\1") for column in columns]
                yield columns
        except pa.ArrowInvalid:
            time.sleep(0.05)  # Arrow's threads are still winding down, and abort the process if it exits first.
            if pa.float64() in kinds.values():
                raise  # Most likely a word among the numbers.
            self._refuse_broken_row()
            raise InputError(f"The file cannot be read as a table. Perhaps a row {_TOO_LONG}") from None
        # A quote that is never closed swallows the lines after it without any error.
        if overflows or (has_quotes and self._line_count() > rows):
            self._refuse_broken_row()

    def _line_count(self) -> int:
        """The number of lines from the first row to the last line that holds anything."""
        tail = self.content[-BLOCK_BYTES:]
        end = len(self.content) - len(tail) + len(tail.rstrip())
        mark = b"\n" if self.content.find(b"\n", self.start) >= 0 else b"\r"
        starts = range(self.start, end, BLOCK_BYTES)
        return 1 + sum(count_of(mark, self.content[at : min(at + BLOCK_BYTES, end)]) for at in starts)

    def _on_ragged(self, row: arrow_csv.InvalidRow) -> str:
        return "skip" if self._is_filler(row.text) else "error"

    def _is_filler(self, text: str) -> bool:
        return not text.strip(self.separator + ' \t\x1a\0"')

    def locate(self, row: int) -> str:
        lines = (line for line, cells in self._records() if len(cells) == self.width)
        return f"line {next(islice(lines, row, None), row + self.lines_before + 1):,}"

    def _records(self, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        """Each row with the line that it starts on. This is slow, and serves only to explain a fault."""

        def lines() -> Iterator[str]:
            stream = io.TextIOWrapper(stream_of(self.content, self.start), "utf-8", newline="")
            while text := stream.readline(MOST_ROW_BYTES):
                if len(text) == MOST_ROW_BYTES:
                    raise InputError(f"The row at line {line:,} {_TOO_LONG}")
                yield text

        reader = csv.reader(lines(), delimiter=self.separator, strict=strict)
        line, limit = self.lines_before + 1, csv.field_size_limit(2 * MOST_ROW_BYTES)
        try:
            for cells in reader:
                yield line, cells
                line = self.lines_before + reader.line_num + 1
        except csv.Error:
            raise InputError(
                f'The row at line {line:,} has a quotation mark (") that is not closed. Close it or remove it.'
            ) from None
        finally:
            csv.field_size_limit(limit)

    def _refuse_broken_row(self) -> None:
        titles = len(self.header)
        for line, cells in self._records(strict=True):
            if (len(cells) != self.width or "".join(cells[titles:]).strip()) and not self._is_filler("".join(cells)):
                way_out = (
                    f"Put quotes round any value that holds {shown(self.separator)}."
                    if len(cells) > titles
                    else "Complete the row, or remove it."
                )
                cell_count = f"{len(cells)} cell{'s' * (len(cells) != 1)}"
                raise InputError(f"The row at line {line:,} has {cell_count}, but the header has {titles}. {way_out}")


def open_delimited(content: Content, names: Sequence[str]) -> DelimitedText:
    """Find the separator and the header: the ones that give the named columns, or else the most regular table."""
    lines = content[:MOST_ROW_BYTES].splitlines(keepends=True)[: 5 * HEADER_ROWS]
    if len(lines) == 1 and len(content) > MOST_ROW_BYTES:
        raise InputError(f"The first line {_TOO_LONG}")
    texts = [line.decode(errors="replace").removeprefix("\ufeff") for line in lines]
    head, candidates = content[:MOST_ROW_BYTES].decode(errors="replace"), []
    for separator in _SEPARATORS:
        if separator != "," and not any(separator in text for text in texts):
            continue
        pads_quotes = separator != " " and f'{separator} "' in head.replace('""', "")
        reader, ends, rows = csv.reader(texts, delimiter=separator, skipinitialspace=pads_quotes), [], []
        with suppress(csv.Error):  # A very long cell ends the search; the rows above it are enough.
            for row in islice(reader, HEADER_ROWS):
                ends.append(reader.line_num)
                rows.append(row)
        match = find_header(rows, names)
        if not match.titles:
            continue
        header, body = rows[match.row], [row for row in rows[match.row + 1 : -1] if any(row)]
        regular = len(header) > 1 and sum(len(row) == len(header) for row in body) >= len(body) / 2
        end = ends[match.row]
        start = sum(map(len, lines[:end]))
        text = DelimitedText(content, separator, pads_quotes, header, _width(header, body), start, end)
        if match.holds_all and regular:
            return text
        # Spaces are found in any text, so they separate only when the header says so.
        # Decimal commas can split every row evenly too, but not the header, which would then pass for a title.
        merit = match.names_found, regular and separator != " ", separator != " ", -match.row, match.titles
        candidates.append((merit, text))
    if not candidates:
        raise InputError("The file has no header row." if head.strip("\ufeff \t\r\n") else "The file is empty.")
    return max(candidates, key=lambda candidate: candidate[0])[1]


def _width(header: list[str], body: list[list[str]]) -> int:
    """The number of cells in a row: the header's, unless only the rows, or only the header, end with a separator."""
    widths = {len(row) for row in body}
    if len(widths) != 1:
        return len(header)
    width = widths.pop()
    excess = [*header[width:], *(cell for row in body for cell in row[len(header) :])]
    return len(header) if any(cell.strip() for cell in excess) else width
