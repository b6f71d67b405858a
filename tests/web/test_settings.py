"""What the user writes: the `web` settings, a URL table, and licences' names."""

import pytest
from pydantic import ValidationError

from search_or_label.errors import StudyError
from search_or_label.settings.web import Web
from search_or_label.web.licences import licence_code
from search_or_label.web.sources.base import Hit
from search_or_label.web.sources.urls import read_links


@pytest.mark.parametrize(
    ("given", "source", "downloads"),
    [
        ({}, ("commons",), True),
        ("openverse", ("openverse",), True),
        ({"source": "Commons, Flickr", "base_url": None}, ("commons", "flickr"), True),
        ({"folder": "web"}, ("folder",), False),
        ({"source": "urls", "file": "urls.csv"}, ("urls",), True),
        ({"source": ["folder", "flickr", "flickr"], "folder": "web"}, ("folder", "flickr"), True),
    ],
)
def test_short_forms(given, source, downloads):
    web = Web.model_validate(given)
    assert (web.source, web.downloads) == (source, downloads)
    assert Web.model_validate_json(web.model_dump_json()) == web


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"source": "google"}, "commons"),
        ({"source": "urls"}, "needs the setting `file`"),
        ({"source": "commons", "folder": "web"}, "does not list `folder`"),
        ({"source": "searxng"}, "needs `base_url`"),
        ({"source": "searxng", "base_url": "localhost:8888"}, "must start with http"),
        ({"source": "searxng", "base_url": "http://a", "licences": "by"}, "no licences"),
        ({"source": ["commons", "flickr"], "base_url": "http://a"}, "must name its source"),
        ({"contact": "a@example.org\r\nX-Other: header"}, "one line"),
    ],
)
def test_mistakes_are_named(given, message):
    with pytest.raises(ValidationError, match=message):
        Web.model_validate(given)


@pytest.mark.parametrize("typed", [["CC0", "CC BY-SA"], "cc0, cc-by-sa", ["cc0", "BY_SA"]])
def test_licences_as_people_type_them(typed):
    assert Web(licences=typed).licences == ("cc0", "by-sa")


def test_a_url_table_as_a_spreadsheet_saves_it(tmp_path):
    rows = ["My links", "Concept;URL;License", "Stop Sign; http://a/1 ;CC0", "cat;;", ";;"]
    path = tmp_path / "urls.csv"
    path.write_text("\r\n".join([*rows, "stop_sign;http://a/2;"]), encoding="utf-8-sig")
    first = Hit("http://a/1", "urls", licence="CC0")
    assert read_links(path) == {"stop_sign": [first, Hit("http://a/2", "urls")]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("concept,link\ncat,http://a/1", "columns concept, url"),
        ("concept,url\nhttp://a/1,cat", "no row has a 'url'"),
        ("concept,url\ncat,http://a/1\n,http://a/2", "row 3"),
    ],
)
def test_a_bad_url_table_is_refused(text, message, tmp_path):
    (tmp_path / "urls.csv").write_text(text)
    with pytest.raises(StudyError, match=message):
        read_links(tmp_path / "urls.csv")


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("CC BY 2.0", "by"),
        ("CC BY-SA 3.0 de", "by-sa"),
        ("cc-by-nc-nd-4.0", "by-nc-nd"),
        ("by-nc", "by-nc"),
        ("CC0", "cc0"),
        ("Public domain", "pdm"),
        ("PD-US", "pdm"),
        ("by permission", ""),
        ("All rights reserved", ""),
    ],
)
def test_licence_codes(name, code):
    assert licence_code(name) == code
