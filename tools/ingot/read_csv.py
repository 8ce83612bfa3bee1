"""Reads a CSV file for `ingot run`, with nothing but Python's own library.

usage: read_csv.py FILE

Prints each row as a JSON array: the line on which it starts, and then its cells.
A fault ends the rows, as a JSON string.
"""

from __future__ import annotations

import csv
import io
import json
import sys
from collections import Counter
from itertools import islice
from pathlib import Path


def choose_delimiter(text: str) -> str:
    """The one that gives the most of the first rows one same number of cells."""

    def rate(delimiter: str) -> tuple[int, int]:
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
        widths = Counter(len(row) for row in islice(rows, 100) if row)
        ratings = [(count, width) for width, count in widths.items() if width > 1]
        best = max(ratings, default=(0, 0))
        return best if best[0] > widths[1] else (0, 0)

    return max(",;\t|", key=rate)


def main(path: Path) -> None:
    csv.field_size_limit(sys.maxsize)
    text = path.read_bytes().decode("utf-8-sig")
    lines = io.StringIO(text, newline="")
    delimiter = choose_delimiter(text)
    # Spaces belong to a value, unless the first row has one after each delimiter.
    first = text.partition("\n")[0]
    is_spaced = 0 < first.count(delimiter) == first.count(delimiter + " ")
    rows = csv.reader(
        lines, delimiter=delimiter, skipinitialspace=is_spaced, strict=True
    )
    line = 1
    try:
        for row in rows:
            is_blank = len(row) == 1 and not row[0].strip() and delimiter in first
            print(json.dumps([line, *([] if is_blank else row)]))
            line = rows.line_num + 1
    except csv.Error as error:
        print(json.dumps(f"line {line} has a quote out of place ({error})"))


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        print(json.dumps(f"line {line} is not UTF-8; save the file in that encoding"))
    except OSError as error:
        print(json.dumps(error.strerror))
