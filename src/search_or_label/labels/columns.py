"""What a column in a table of labels says: yes or no, a probability, or nothing of the kind."""

import re
from contextlib import suppress
from pathlib import Path

import pandas as pd

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT
from search_or_label.errors import StudyError

_BLANKS = ("", "na", "n/a", "nan")
_STATES = {
    **dict.fromkeys(["1", "yes", "y", "true", "present", "x", "✓", "✔"], PRESENT),
    **dict.fromkeys(["0", "no", "n", "false", "absent", "✗", "✘"], ABSENT),
    # As people type them, and as spreadsheets save true and false, in other languages.
    **dict.fromkeys(
        ["ja", "oui", "si", "sí", "wahr", "vrai", "verdadero", "vero", "waar"], PRESENT
    ),
    **dict.fromkeys(["nein", "nee", "non", "falsch", "faux", "falso", "onwaar"], ABSENT),
    **dict.fromkeys([*_BLANKS, "unsure", "?"], NOT_JUDGED),
}
_MOST_KINDS_OF_ANSWER, _MOST_WORDS_IN_AN_ANSWER = 5, 3
_LARGEST_SCORE = 100
_DATE = r"(\d{1,4}[-/.:]\d{1,2}[-/.:]\d{1,4}|\d{1,2}:\d\d)\b.*|.*\b[a-z]{3,9}\b.*\b(19|20)\d\d\b.*"
# Two names and two verdicts have the same form, so only a heading can say that these are harmless.
# One that is missing here costs the user a message, and never a label.
_HARMLESS_HEADING = re.compile(
    r"""(.*_)?(id|index|number|by|at|name|date|time|timestamp|notes?|comments?|url|path|width|height)
    |seconds|year|month|day|remarks?|description|caption|title
    |annotator|labell?er|rater|reviewer|worker|user|author|photographer|owner|model|version
    |source|origin|folder|album|project|dataset|batch|split|subset|fold|licen[cs]e|frame|area
    |camera|lens|site|station|location|place|city|country|lat|latitude|lon|lng|longitude|b?box""",
    re.VERBOSE,
)
_PART_OF_A_BOX = re.compile(
    r"((b?box|rect|region|cent(er|re)|min|max)_?)?"
    r"(c?[xywh]_?([0-4]|min|max|c|cent(er|re))?|left|top|right|bottom|width|height)|b?box_?\d"
)
_DENIAL = (
    r"(f|no|nope|not|wrong|incorrect|false|bad|reject(ed)?|negative|absent|excluded?)([\W_].*)?"
)
_SHARE_OF_DENIALS = 0.2


def filled(cells: "pd.Series[str]") -> "pd.Series[str]":
    return cells[~cells.str.lower().isin(_BLANKS)]


def read_states(cells: "pd.Series[str]", path: Path) -> "pd.Series[int]":
    states = _states_or_nan(cells)
    if len(odd := cells[states.isna()]):
        raise StudyError(
            f"{path}, row {odd.index[0]}: '{cells.name}' is '{odd.iloc[0]}'. "
            "Use 1 or 0, yes or no, true or false, or unsure."
        )
    return states.astype(int)


def read_probabilities(cells: "pd.Series[str]", path: Path) -> "pd.Series[float]":
    numbers = _numbers(cells)
    numbers = numbers.mask(cells.str.endswith("%"), numbers / 100)
    if len(odd := filled(cells[~numbers.between(0, 1)])):
        raise StudyError(
            f"{path}, row {odd.index[0]}: 'probability' is '{odd.iloc[0]}'. "
            "Use a number from 0 to 1, or a percentage with its % sign."
        )
    return numbers


def is_mostly_states(cells: "pd.Series[str]") -> bool:
    return bool(_states_or_nan(filled(cells)).notna().mean() >= 0.5)


def refuse_possible_answers(further: pd.DataFrame, path: Path, *, imported: bool) -> None:
    """Ignoring a column of answers would turn every no, and every faint guess, into a yes."""
    headings = {name: _snake_case(name) for name in further.columns}
    box = [name for name, heading in headings.items() if _PART_OF_A_BOX.fullmatch(heading)]
    for name, cells in further.drop(columns=box if len(box) > 1 else []).items():
        is_harmless = _HARMLESS_HEADING.fullmatch(headings[str(name)])
        if (_are_plainly_answers if is_harmless else _could_be_answers)(cells):
            examples = ", ".join(f"'{cell:.20}'" for cell in cells.unique()[:3])
            as_probability = (
                "If it is a probability, call it 'probability'"
                + ("" if imported else ", and `import` the table")
                + ". "
            )
            raise StudyError(
                f"{path}: the column '{name}' looks like answers ({examples}), and every row would "
                "count without it. If it says whether the concept is in the photo, call it "
                f"'present', and fill it with 1 or 0. {as_probability}If it is neither, remove it, "
                "or add a column 'present' of ones."
            )


def _could_be_answers(column: "pd.Series[str]") -> bool:
    """Answers are a few texts, or small numbers. One column of yeses changes nothing."""
    cells = filled(column)
    if cells.empty or (_states_or_nan(column) == PRESENT).all():
        return not cells.empty and bool(_denies(pd.Series([str(column.name)])).any())
    if (numbers := _numbers(cells)).notna().mean() >= 0.5:
        is_running_number = len(cells) > 3 and (numbers.diff().iloc[1:] == 1).all()
        return bool(numbers.abs().min() <= _LARGEST_SCORE and not is_running_number)
    if _denies(cells).mean() >= _SHARE_OF_DENIALS:
        return True
    texts = cells.str.lower()
    counts = texts[~texts.str.fullmatch(_DATE)].value_counts()
    # A long text is a note, unless a few of them come again and again.
    is_short = counts.index.str.count(r"\s+") < _MOST_WORDS_IN_AN_ANSWER
    recurs = 1 < len(counts) < min(len(cells), _MOST_KINDS_OF_ANSWER)
    return bool(counts[is_short | recurs].head(_MOST_KINDS_OF_ANSWER).sum() > len(cells) / 2)


def _are_plainly_answers(column: "pd.Series[str]") -> bool:
    """Yeses and noes, or chances, whatever stands above them."""
    cells = filled(column)
    numbers, states = _numbers(cells), _states_or_nan(cells)
    if numbers.notna().any():
        return bool(numbers.between(-1, 1).all() and (numbers < 1).any())
    is_denial = (states == ABSENT) | (_denies(cells) & ~cells.str.contains(" "))
    return bool(is_denial.any() and cells.nunique() <= _MOST_KINDS_OF_ANSWER)


def _denies(texts: "pd.Series[str]") -> "pd.Series[bool]":
    return texts.str.lower().str.fullmatch(_DENIAL)


def _snake_case(heading: str) -> str:
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading))
    return "_".join(words).lower()


def _numbers(cells: "pd.Series[str]") -> "pd.Series[float]":
    plain = cells.str.replace(",", ".").str.replace("\N{MINUS SIGN}", "-").str.rstrip("% ")
    return pd.to_numeric(plain, errors="coerce").astype(float)


def _states_or_nan(cells: "pd.Series[str]") -> "pd.Series[float]":
    def state(cell: str) -> float:
        with suppress(ValueError):
            cell = f"{float(cell.replace(',', '.')):g}"
        return _STATES.get(cell.lower(), float("nan"))

    return cells.map({cell: state(cell) for cell in cells.unique()}).astype(float)
