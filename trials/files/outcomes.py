"""Interpret the marks or words of a binary response column."""

import re
from collections import Counter
from collections.abc import Callable

from trials.files.cells import BOOLEAN_LITERALS, normalize_label
from trials.files.errors import quote_text, quote_values
from trials.files.options import MAX_HEADING_LENGTH
from trials.files.rows import SourceRow

# Pairs whose first label is the response in every field. In success/failure or dead/alive, either
# can be. A column uses one pair, so that a dash among zeros and ones is not read as 0.
LABEL_PAIRS = (
    *("go/nogo", "+/-", "t/f", "positive/negative", "pos/neg", "effective/ineffective"),
    *("effective/noteffective", "response/noresponse", "responder/nonresponder", "dlt/nodlt"),
    *("toxic/nontoxic", "fire/nofire", "correct/incorrect", "ja/nein", "oui/non", "wahr/falsch"),
    "vrai/faux",
)
VOCABULARIES = [
    BOOLEAN_LITERALS,
    *(dict(zip(pair.split("/"), (True, False), strict=True)) for pair in LABEL_PAIRS),
]
NUMERIC_CODINGS = ({"1", "2"}, {"1", "-1"})
NO_POSITIVE_LABEL = "none"


def create_outcome_parser(rows: list[SourceRow], positive_label: str) -> Callable[[str], bool]:
    """Return the parser of the response cells of `rows`, or raise if their coding is ambiguous."""
    cell_counts = Counter(cell for row in rows if (cell := row.get_cell("response")).strip())
    labels = {cell: normalize_label(cell) for cell in cell_counts}
    label_counts: Counter[str] = Counter()
    for cell, count in cell_counts.items():
        label_counts[labels[cell]] += count

    vocabulary = max(VOCABULARIES, key=lambda known: sum(label_counts[label] for label in known))
    common_labels = [label for label, _ in label_counts.most_common(2)]
    positive = normalize_label(positive_label)
    if positive in label_counts or (positive and len(label_counts) == 1):
        negative = [label for label in common_labels if label != positive][:1]
        vocabulary = {positive: True} | dict.fromkeys(negative, False)
    elif positive or _is_unknown_coding(label_counts, vocabulary):
        spellings = {label: cell.strip()[:MAX_HEADING_LENGTH] for cell, label in labels.items()}
        choices = [text for label, text in spellings.items() if label in common_labels]
        problem = f"none is {quote_text(positive_label)}" if positive else "either could mean 1"
        raise rows[0].header.create_error(
            "positive_label_required",
            f"The responses are {quote_values(choices)}, and {problem}.",
            option="positive_label",
            choices=choices if len(choices) > 1 else [*choices, NO_POSITIVE_LABEL],
            remedy="Set positive_label to the one that is the response.",
        )

    def parse_outcome(cell: str) -> bool:
        if labels[cell] in vocabulary:
            return vocabulary[labels[cell]]
        if labels[cell].isdigit() and vocabulary is BOOLEAN_LITERALS:
            raise ValueError("is not 0 or 1. A number of responders requires a column of counts.")
        if vocabulary is BOOLEAN_LITERALS:
            raise ValueError("is not 0 or 1, yes or no, true or false.")
        raise ValueError(f"is not one of {quote_values(vocabulary)}.")

    return parse_outcome


def _is_unknown_coding(label_counts: Counter[str], vocabulary: dict[str, bool]) -> bool:
    """Whether the labels are marks or words of another coding, rather than invalid cells."""
    if set(label_counts) in NUMERIC_CODINGS:
        return True
    known_count = sum(label in vocabulary for label in label_counts)
    if known_count == len(label_counts) or any(re.search(r"\d", label) for label in label_counts):
        return False
    return known_count == 0 or len(label_counts) == 2
