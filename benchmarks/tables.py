"""Markdown output, in the format of the manual's tables."""

from collections.abc import Iterable, Sequence


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], label_column_count: int = 1
) -> None:
    """Print each row as it is produced. Columns after `label_column_count` are right-aligned."""
    _print_row(header)
    print("|" + "---|" * label_column_count + "--:|" * (len(header) - label_column_count))
    for row in rows:
        _print_row(row)
    print()


def _print_row(cells: Sequence[object]) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
