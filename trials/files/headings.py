"""The headings that identify each field, and the units that a heading can declare."""

import re
from collections.abc import Sequence
from functools import lru_cache
from unicodedata import normalize

_NUMBER_OF = r"(?:n ?|(?:no|num|number|total) (?:of )?)"
_SUBJECTS = (
    "(?:subjects|participants|patients|pts|animals|mice|rats|fish|insects|larvae|specimens|samples"
    "|trials|shots|tested|treated|exposed|enrolled|evaluable)"
)

# Each field's patterns, in order of precedence. They match a whole normalized heading.
_PATTERNS = {
    "level": [
        "levels?|level given|given level|doses?|dose given|dose level|dosage|concentrations?|conc"
        "|stimulus|stimulus level|stress|load|voltage|intensity|intensities|x"
    ],
    "response": [
        "responses?|resp|responded|outcomes?|results?|y",
        f"{_NUMBER_OF}?(?:responses|responders|responding|dead|deaths|killed|affected|events"
        "|dlts?|toxicity|toxicities|positive|correct|successes)",
    ],
    "step": ["step", "step number", "step no", "(?:run |test )?order"],
    "void": ["void", "excluded?"],
    "reason": ["reason"],
    "subject": [
        *("subject", "subject id", "patient", "patient id"),
        *("sample", "sample id", "specimen", "animal"),
    ],
    "note": ["note", "notes", "comment", "comments", "remark", "remarks"],
    "observed_at": ["observed at"],
    "seed": ["seed"],
    "simulated": ["simulated"],
    "unit": ["(?:dose|level|conc|concentration) units?", "units?"],
    "total": [
        f"n|total|n total|total n(?:umber)?|(?:sample|cohort|group) size"
        f"|{_NUMBER_OF}?{_SUBJECTS}(?: treated| tested)?"
    ],
    "frequency": ["counts?|freq|frequency"],
    "non_responders": [f"{_NUMBER_OF}?(?:non ?responders|alive|survived|survivors|failures)"],
    "participant": [
        "id|(?:participant|observer|listener|subj|subject)(?: id| no| nr| number| name)?"
    ],
    "well": [
        "wells?",
        "(?:dest(?:ination)? |target )?wells?(?: ?(?:id|name|position|location|address))?",
        "position",
    ],
    "plate_row": ["(?:well )?row"],
    "plate_column": ["(?:well )?col(?:umn)?"],
    "plate": ["(?:dest(?:ination)? |assay )?plate(?: ?(?:id|name|barcode))?", "barcode"],
    "flag": ["flag(?:ged)?|outlier|omit(?:ted)?|mask(?:ed)?|invalid"],
    "instrument": ["temp(?:erature)?|t°|time|wavelength|cycle|repeat"],
    # What these describe is replicated within one series, so they do not divide it into arms.
    "logistics": [
        r"(?:.* )?(?:plate|well|row|col|column|rep|replicate|replication|run|batch|lot|block|cohort"
        r"|cage|tank|rack|session|day|date|time|week|operator|technician|tester|analyst|initials|by"
        r"|site|cent(?:er|re)|lab|instrument|sex|gender|age|weight|temp|temperature|humidity)"
        r"(?: ?(?:id|no|nr|number|name))?"
    ],
    "group": [
        r"(?:\w+ )?(?:group|arm|treatment|drug|compound|agent|formulation|condition"
        r"|staircase|series|strain|species|material|study|experiment)"
        r"(?: id| no| number| name)?"
    ],
}
_FIELD_PATTERNS = {field: list(map(re.compile, patterns)) for field, patterns in _PATTERNS.items()}

_BRACKET_SUFFIX_PATTERN = re.compile(r"[(\[].*", re.DOTALL)
_BRACKETED_UNIT_PATTERN = re.compile(r"[(\[]((?=[^)\]]*(?:[^\W\d]|[%‰°]))[^)\]]*)")
_SIMPLE_UNIT = r"%|[pnuμmk]?(?:g|l|m|v|a|n|j|pa|mol|gy|hz)|mcg|i?u|pp[mb]|[pk]si|cm|db|°[cf]"
_UNIT_PATTERN = re.compile(
    rf"(?:{_SIMPLE_UNIT})(?:(?:[/ ]| per )(?:{_SIMPLE_UNIT}|dl|c?m[2²]|min|h|s|day))*"
)
_UNIT_SUFFIX_PATTERN = re.compile(rf"[ /](?:in )?({_UNIT_PATTERN.pattern})$", re.IGNORECASE)


def find_columns(headings: Sequence[str], field: str) -> list[int]:
    """Return the indices of the headings that match the first of `field`'s patterns to match."""
    keys = list(map(normalize_heading, headings))
    if field in ("level", "response"):
        keys = [_UNIT_SUFFIX_PATTERN.sub("", key) for key in keys]
    for pattern in _FIELD_PATTERNS[field]:
        if indices := [index for index, key in enumerate(keys) if pattern.fullmatch(key)]:
            return indices
    return []


def is_known_heading(heading: str) -> bool:
    return any(find_columns([heading], field) for field in _PATTERNS)


def find_named_columns(headings: Sequence[str], name: str) -> list[int]:
    """Return the indices of the headings that match `name` most exactly."""
    for normalizer in (str.strip, str.casefold, normalize_heading):
        expected = normalizer(name)
        indices = [index for index, text in enumerate(headings) if normalizer(text) == expected]
        if expected and indices:
            return indices
    return []


@lru_cache(maxsize=1024)
def normalize_heading(heading: str) -> str:
    """Return the lookup key of a heading: 'dose given' for 'Dose_given (mg)'."""
    text = _BRACKET_SUFFIX_PATTERN.sub("", _normalize_text(heading))
    return re.sub(r"[\s_.,:=#?*\ufeff-]+", " ", text).strip()


def get_heading_unit(heading: str) -> str:
    """Return the unit that `heading` declares: 'mg' for 'Dose (mg)' or 'dose_mg'."""
    text = normalize("NFKC", heading) if "（" in heading else heading
    match = _BRACKETED_UNIT_PATTERN.search(text) or _UNIT_SUFFIX_PATTERN.search(
        re.sub("[_.-]", " ", text).strip(" :=")
    )
    return match[1].strip().removeprefix("in ") if match else ""


def is_unit(cell: str) -> bool:
    text = _normalize_text(cell).strip("()[] ")
    return text not in ("na", "n/a") and bool(_UNIT_PATTERN.fullmatch(text))


def _normalize_text(text: str) -> str:
    return normalize("NFKC", text).casefold()
