"""Results go to standard output, and progress to standard error."""

import json
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

from simcore.engine.cancellation import progress_to
from simcore.figure.report import Table


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def print_tables(tables: Sequence[Table]) -> None:
    for table in tables:
        widths = [max(map(len, cells)) for cells in zip(table.header, *table.rows, strict=True)]
        print()
        for row in (table.header, *table.rows):
            print("  ".join(text.ljust(width) for text, width in zip(row, widths, strict=True)).rstrip())


def progress(total: int) -> Callable[[int], None]:
    """Speaks every two seconds, so a short job stays silent."""
    due = time.monotonic() + 2

    def tell(done: int) -> None:
        nonlocal due
        if time.monotonic() > due:
            due = time.monotonic() + 2
            print(f"{done:,} of {total:,}", file=sys.stderr)

    return tell


def with_progress() -> AbstractContextManager[None]:
    """Tells how far the work inside is, in per cent."""
    tell = progress(100)
    return progress_to(lambda share: tell(round(100 * share)))
