from pathlib import Path

import pandas as pd
import pytest

from search_or_label.errors import StudyError
from search_or_label.formats.keyword_list import MOST_LINES, MOST_TERMS, read_keyword_list

pytestmark = pytest.mark.usefixtures("folder")

LIGHTROOM = (
    "[Nature]\n\tBirds\n\t\tcrane\n\t\tgull\n\t\t\t{seagull}\n\t\t\t{mew}\nMachines\n\tcrane\n"
)
EXPECTED = {
    "Nature": None,
    "Nature/Birds": [],
    "Nature/Birds/crane": [],
    "Nature/Birds/gull": ["seagull", "mew"],
    "Machines": [],
    "Machines/crane": [],
}
LISTS = {
    "as exported": LIGHTROOM,
    "windows": "\ufeff" + LIGHTROOM.replace("\n", "\r\n\r\n"),
    "spaces": LIGHTROOM.replace("\t", "    "),
    "stray spaces": LIGHTROOM.replace("\tgull", "\t gull "),
    "trailing tabs": LIGHTROOM.replace("\n", "\t\t\n"),
    "quoted": LIGHTROOM.replace("crane", '"crane"').replace("{mew}", '"{mew}"'),
    "synonyms together": LIGHTROOM.replace("}\n\t\t\t{", ", "),
    "synonyms on its line": LIGHTROOM.replace("\n\t\t\t", " "),
    "twice": LIGHTROOM + LIGHTROOM.upper(),
    "markdown": "```\n- [Nature]\n  - Birds\n    - crane\n    - gull {seagull; mew}\n"
    "- Machines\n  - crane\n```\n",
    "paths": "[Nature]|Birds|crane\n[Nature] > Birds > gull {seagull} {mew}\nMachines|crane\n",
}
TABLES = {
    "parents": "Term;Broader term;Synonyms\ngull;Birds;seagull, mew\nBirds;[Nature]\n"
    "crane;Birds\ncrane;Machines\n",
    "paths": "path,aliases\n[Nature]|Birds|crane,\n[Nature] > Birds > gull,seagull|mew\n"
    "Machines|crane,\n",
    "a path above": "name,path,synonyms\ncrane,[Nature]|Birds\ngull,[Nature]|Birds,seagull;mew\n"
    "crane,Machines|crane\n",
    "levels": "Level 1,Level 2,Level 3,Synonyms\n[Nature],Birds,crane\n,,gull,seagull;mew\n"
    "Machines,,\n,crane,\n",
    "its own parent": "category,keyword,synonyms\n[Nature],Birds\nBirds,crane\n"
    "Birds,gull,seagull;mew\nMachines,Machines\nMachines,crane\n",
    "lightroom": "Include On Export,Export Containing Keywords,Export Synonyms,"
    "Person Type Keyword,\nN,Y,Y,N,Nature\nY,Y,Y,N,\tBirds\nY,Y,Y,N,\t\tcrane\nY,Y,Y,N,\t\tgull\n"
    ',,,,\t\t\t{seagull}\n,,,,"\t\t\t{mew}"\nY,Y,Y,N,Machines\nY,Y,Y,N,\tcrane\n',
}


def read(text=None, name="keywords.txt"):
    if text is not None:
        Path(name).write_text(text, newline="")
    terms = read_keyword_list(Path(name))
    return {"/".join(term.path): term.synonyms if term.is_keyword else None for term in terms}


@pytest.mark.parametrize("text", LISTS.values(), ids=LISTS)
def test_a_list_reads_alike_however_it_is_typed(text):
    assert read(text) == EXPECTED


@pytest.mark.parametrize("name", ["keywords.csv", "keywords.txt"])
@pytest.mark.parametrize("text", TABLES.values(), ids=TABLES)
def test_a_table_reads_as_the_list_does(text, name):
    assert read(text, name) == EXPECTED


def test_parquet_has_lists_of_synonyms_and_descriptions():
    row = {"keyword": "gull", "synonyms": ["seagull", "mew"], "description": "no\xa0terns"}
    pd.DataFrame([row]).to_parquet("keywords.parquet")
    (term,) = read_keyword_list(Path("keywords.parquet"))
    assert (term.synonyms, term.description) == (["seagull", "mew"], "no terns")


def test_a_plain_list_keeps_its_punctuation():
    names = ["Paris, France", '12" record', "AC/DC", "1984", "<5 people", "犬"]
    assert list(read("\n".join(names))) == names


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\n\tb\n    c\n", "line 3: is indented by spaces"),
        ("a\n    b\n  c\n", "line 3: 'c' is indented like none"),
        ("a\n b\n", "line 2: is 'b' below 'a'"),
        ("a\n\tb\n\t{c}\n", "line 3: is that a synonym of 'b' or of 'a'"),
        ("{a}\n", "line 1: has a synonym, but"),
        ("a\n[b\n", "line 2: .* bracket without its partner"),
        ("a\nb\tc\n", "line 2: has several entries"),
        ("dog, cat\n", "line 1: has several entries"),
        ("a\n_background\n", "line 2: '_background' cannot be"),
        ("[a]\n", "has no keyword"),
        ("a" * 101, "line 1: .* longer than 100"),
        ("|".join("abcdefghijklm"), "line 1: .* 12 levels"),
        ("\n".join(map(str, range(MOST_TERMS + 1))), "line 10001: .* 10,000 terms"),
        ("a\n" * (MOST_LINES + 1), "100,000 lines"),
    ],
    ids=lambda value: value[:20],
)
def test_an_unclear_list_is_refused_with_its_line(text, message):
    with pytest.raises(StudyError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dog\ncat\n", "needs a header"),
        ("dog\nlabel\ncat\n", "row 2: is 'label' a keyword or the header"),
        ("dog,Pets\nlabel,Papers\ncat,Pets\n", "row 2: is 'label' a keyword or the header"),
        ("id,name,parent\n1,Pets,\n2,dog,1\n", "'parent' holds the values of 'id'"),
        ("name,term\na,b\n", "'name' and 'term' may both be the keyword"),
        ("term,parent\na,b\nb,a\n", "row 2: the parents of 'a' go in a circle"),
        ("term,parent\nx,a\nx,b\ny,x\n", "row 4: is its parent 'a > x' or 'b > x'"),
        ("term,synonyms\n,x\n", "row 2: lacks its keyword"),
    ],
)
def test_an_unclear_table_is_refused_with_its_row(text, message):
    with pytest.raises(StudyError, match=message):
        read(text, "keywords.csv")
