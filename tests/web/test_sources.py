"""Each service over real HTTP: first what they all promise, then each one's oddities."""

import traceback

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from search_or_label.errors import StudyError
from search_or_label.web.client import Client
from search_or_label.web.gather import SOURCES
from search_or_label.web.licences import licence_code
from search_or_label.web.sources import commons
from search_or_label.web.sources.base import Hit, Wanted, interleaved
from search_or_label.web.sources.service import plain_words
from tests.web.services import CONTACT, KEYS, SERVICES
from tests.web.stand_in import Answer, as_json, busy, cut_off, html_page, redirect, stalled

every_service = pytest.mark.parametrize("name", SERVICES)


@pytest.fixture
def find(settings, tmp_path):
    def find(service, query="cat", limit=1000, **given):
        name = type(service).__name__.lower()
        web = settings(source=name, base_url=service.url, **given)
        with Client(web, tmp_path / "locks") as client:
            source = SOURCES[name](web, service.url, client, tmp_path / "cat")
            return source.find(Wanted([query], limit))

    return find


@pytest.fixture
def _openverse_key(monkeypatch):
    for name, key in KEYS.items():
        monkeypatch.setenv(name, key)


def urls(found):
    return [hit.url for hit in found.hits]


@every_service
def test_hits_come_in_rank_order_up_to_the_limit(name, start, find):
    service = start(name, 130)
    assert urls(find(service, limit=70)) == [service.link("cat", n) for n in range(70)]
    assert urls(find(service)) == [service.link("cat", n) for n in range(130)]
    assert all(CONTACT in request.headers["User-Agent"] for request in service.requests)


@every_service
def test_no_page_is_asked_for_twice(name, start, find):
    service = start(name, 600)
    for limit in (30, 600, 30, 600):
        find(service, limit=limit)
    asked = [str(search) for search in service.searches()]
    assert len(asked) == len(set(asked)) > 1


@every_service
def test_no_match_is_an_empty_list(name, start, find):
    found = find(start(name, 0))
    assert (found.hits, found.hit_count) == ([], None if name == "searxng" else 0)


@every_service
def test_passing_trouble_is_retried(name, start, find):
    service = start(name, 10)
    service.script[service.search_path] = [html_page(), cut_off(), html_page(502), busy(0, 503)]
    assert len(find(service).hits) == 10


@every_service
@pytest.mark.parametrize(
    "answer",
    [html_page(503), html_page(404), html_page(), cut_off(), stalled(), as_json({"a": 1})],
    ids=["503", "404", "html", "cut-off", "stalled", "other-json"],
)
def test_a_failed_search_is_an_error_and_is_not_remembered(name, answer, start, find):
    service = start(name, 10)
    service.routes[service.search_path] = answer
    with pytest.raises(StudyError, match=f"{SOURCES[name].title}.*(again|base_url)") as caught:
        find(service, timeout_seconds=0.1)
    assert KEYS["FLICKR_API_KEY"] not in "".join(traceback.format_exception(caught.value))
    assert len(service.requests) <= 5
    service.routes[service.search_path] = service.search
    assert len(find(service).hits) == 10


@every_service
def test_a_search_resumes_at_the_page_that_failed(name, start, find):
    service = start(name, 600)
    service.script[service.search_path] = [service.search, busy(7200)]
    with pytest.raises(StudyError, match="in 120 min"):
        find(service)
    assert len(find(service).hits) == (240 if name == "openverse" else 600)
    first, failed, resumed, *_ = service.searches()
    assert first != failed == resumed


def test_a_key_does_not_follow_a_redirect(start, find, host):
    flickr = start("flickr")
    flickr.routes[flickr.search_path] = redirect(f"{host.url}/elsewhere")
    with pytest.raises(StudyError, match=r"HTTP 302.*base_url"):
        find(flickr)
    assert not host.requests


def test_a_malformed_header_does_not_put_the_key_in_a_log(start, find, caplog):
    flickr = start("flickr", 3)
    head = b"HTTP/1.1 502 Bad Gateway\r\nConnection: close\r\nno colon here\r\n\r\n"
    flickr.script[flickr.search_path] = [Answer(raw=lambda: [head])]
    caplog.set_level("INFO")
    assert len(find(flickr).hits) == 3
    assert KEYS["FLICKR_API_KEY"] not in caplog.text


@pytest.mark.parametrize("name", ["commons", "openverse", "flickr"])
def test_credits_and_licences_are_read(name, start, find):
    first, second, *_ = find(start(name, 12)).hits
    assert first.creator.startswith("User 0")
    assert first.landing_page
    assert (first.licence, licence_code(first.licence)) == ("CC BY-SA 4.0", "by-sa")
    assert licence_code(second.licence) in {"cc0", "pdm"}


def test_commons_gives_a_true_count_and_plain_creators(start, find):
    found = find(start("commons", 68_059), limit=3)
    assert (found.hit_count, found.hits[2].creator) == (68_059, "User 2 & co")


def test_commons_merges_continued_details_and_passes_files_that_are_gone(start, find):
    service = start("commons", 160)
    service.thumbnails_a_reply, service.gone = 20, range(45, 105)
    assert urls(find(service)) == [service.link("cat", n) for n in (*range(45), *range(105, 160))]


def test_commons_ends_at_its_depth_limit(start, find):
    service = start("commons", 500)
    service.depth = 100
    assert len(find(service).hits) == 100


def test_commons_waits_out_lag_and_throttling(start, find, monkeypatch):
    monkeypatch.setattr(commons, "_DEFAULT_WAIT", 0.2)
    service = start("commons", 5)
    lag = as_json({"error": {"code": "maxlag", "lag": 6.1}}, Retry_After="1")
    service.script[service.search_path] = [lag, busy()]
    assert len(find(service).hits) == 5
    first, second, third = (request.time for request in service.requests)
    assert second - first >= 1
    assert third - second >= 0.2


def test_commons_refusals_name_their_cure(start, find):
    service = start("commons")
    with pytest.raises(StudyError, match=r"web\.contact"):
        find(service, contact=None)
    assert not service.requests
    bad_value = as_json({"error": {"code": "badvalue", "info": "No such thing"}})
    service.script[service.search_path] = [html_page(403), bad_value]
    with pytest.raises(StudyError, match=r"403.*web\.contact"):
        find(service)
    with pytest.raises(StudyError, match="badvalue: No such thing"):
        find(service)


@pytest.mark.parametrize(("matches", "hit_count"), [(239, 239), (240, None), (50_000, None)])
def test_openverse_clamped_count_is_missing(matches, hit_count, start, find):
    found = find(start("openverse", matches))
    assert (len(found.hits), found.hit_count) == (min(matches, 240), hit_count)


def test_openverse_goes_on_past_short_pages_and_stops_at_a_depth_refusal(start, find):
    service = start("openverse", 200)
    service.dead = range(15, 45)
    too_deep = as_json({"detail": "pagination depth may not exceed 80"}, 401)
    service.script[service.search_path] = [*[service.search] * 4, too_deep]
    assert len(find(service).hits) == 50


@pytest.mark.usefixtures("_openverse_key")
def test_openverse_key_reaches_everything_in_five_calls_and_renews_its_token(start, find):
    service = start("openverse", 9000)

    def expire(request):
        service.tokens.clear()
        return service.search(request)

    service.script[service.search_path] = [service.search, expire]
    assert len(find(service).hits) == 240
    assert len(service.searches()) == 5 + 1


def test_openverse_takes_a_token_as_it_is_and_never_shows_it(start, find, monkeypatch):
    service = start("openverse", 9000)
    monkeypatch.setenv("OPENVERSE_TOKEN", "my-token")
    with pytest.raises(StudyError, match="OPENVERSE_TOKEN") as caught:
        find(service)
    assert "my-token" not in str(caught.value)
    service.tokens.append("my-token")
    assert len(find(service).hits) == 240
    assert len(service.searches()) == 1 + 5


def test_a_large_wikimedia_original_is_asked_for_at_a_width_that_it_serves(start, find):
    service, folder = start("openverse"), "https://upload.wikimedia.org/wikipedia/commons"
    results = [{"url": f"{folder}/a/ab/{w}.jpg", "width": w, "license": "by"} for w in (6000, 400)]
    reply = {"result_count": 2, "page_count": 1, "results": results}
    service.script[service.search_path] = [as_json(reply)]
    assert urls(find(service)) == [
        f"{folder}/thumb/a/ab/6000.jpg/500px-6000.jpg",
        f"{folder}/a/ab/400.jpg",
    ]


@pytest.mark.parametrize(
    ("name", "reply"),
    [
        (
            "openverse",
            {"result_count": 1, "page_count": 1, "results": [{"src": "x", "license": ""}]},
        ),
        ("openverse", {"result_count": 1, "page_count": 1, "results": {}}),
        ("openverse", {"result_count": 1, "page_count": 1, "results": [], "items": [{}]}),
        ("commons", {"batchcomplete": True, "result": {"pages": []}}),
        ("commons", {"query": {"searchinfo": {"totalhits": 5}, "files": [{}]}}),
        ("commons", {"query": {"pages": [{"pageid": 1, "index": 1, "fileinfo": [{"url": "x"}]}]}}),
        ("flickr", {"photos": {"total": 1, "photo": [{"id": 1, "owner": "a", "link": "x"}]}}),
        ("searxng", {"results": [{"url": "https://example.org", "image": "x"}]}),
        ("searxng", {"results": None, "hits": [{}]}),
    ],
)
def test_a_reply_whose_fields_have_changed_is_an_error(name, reply, start, find):
    service = start(name)
    service.script[service.search_path] = [as_json(reply)]
    with pytest.raises(StudyError, match="has changed its interface"):
        find(service)


def test_openverse_quota_error_suggests_a_key_with_which_the_search_resumes(start, find, request):
    service = start("openverse", 9000)
    throttled = as_json({"detail": "Throttled. Expected available in 18000 seconds."}, 429)
    service.script[service.search_path] = [*[service.search] * 3, throttled]
    with pytest.raises(StudyError, match=r"in 300 min.*OPENVERSE_CLIENT_ID"):
        find(service)
    request.getfixturevalue("_openverse_key")
    assert urls(find(service)) == [service.link("cat", n) for n in range(240)]


@pytest.mark.usefixtures("_openverse_key")
@pytest.mark.parametrize(
    ("name", "variable"), [("flickr", "FLICKR_API_KEY"), ("openverse", "OPENVERSE_CLIENT_SECRET")]
)
@pytest.mark.parametrize("key", ["", "wrong-key"])
def test_a_bad_key_is_named_but_never_shown(name, variable, key, start, find, monkeypatch):
    monkeypatch.setenv(variable, key)
    with pytest.raises(StudyError, match=variable) as caught:
        find(start(name))
    assert not [shown for shown in ("wrong-key", *KEYS.values()) if shown in str(caught.value)]


@pytest.mark.usefixtures("_openverse_key")
def test_keys_are_not_stored(start, find, tmp_path):
    find(start("flickr"))
    find(start("openverse"))
    stored = "".join(path.read_text() for path in tmp_path.rglob("*.jsonl"))
    assert "User 0" in stored
    assert not [key for key in (*KEYS.values(), "token-") if key in stored]


@pytest.mark.parametrize(("total", "hit_count"), [(int, 40), (str, 40), (lambda _: "", None)])
def test_flickr_total_in_each_of_its_forms(total, hit_count, start, find):
    service = start("flickr", 40)
    service.total, service.always_wraps = total, True
    found = find(service)
    assert (len(found.hits), found.hit_count) == (40, hit_count)


@pytest.mark.parametrize(("depth", "calls"), [(4000, 8), (1000, 3)])
def test_flickr_stops_where_pages_repeat(depth, calls, start, find):
    service = start("flickr", 90_000)
    service.depth = depth
    assert len(find(service, limit=10_000).hits) == depth
    assert len(service.searches()) == calls


def test_flickr_outage_is_retried_and_the_licence_filter_is_sent(start, find):
    service = start("flickr", 5)
    hollow = as_json({"stat": "ok", "photos": {"page": 1, "pages": 1, "total": 5, "photo": []}})
    service.script[service.search_path] = [as_json({"stat": "fail", "code": 105}), hollow]
    assert len(find(service, licences=["by", "cc0"]).hits) == 5
    asked = service.searches()[-1]
    assert (asked["license"], asked["sort"]) == ("4,9,11", "relevance")


def test_searxng_refusals_name_their_cure(start, find):
    service = start("searxng")
    all_failed = as_json({"results": [], "unresponsive_engines": [["pictures", "timeout"]]})
    for script, cure in [
        ([html_page(403)], r"search\.formats"),
        ([busy()] * 5, "limiter"),
        ([all_failed], "engines failed.*timeout"),
        ([service.search, all_failed], "engines failed"),
    ]:
        service.script[service.search_path] = script
        with pytest.raises(StudyError, match=cure):
            find(service)
    assert len(find(service).hits) == 100


@pytest.mark.parametrize(
    ("query", "sent"),
    [
        ('-cat OR "dog" intitle:x', "cat or dog intitle x"),
        ("!!g rock & roll", "g rock & roll"),
        ("bronx-whitestone café", "bronx-whitestone café"),
    ],
)
def test_a_query_stays_text(query, sent, start, find):
    service = start("searxng", 1)
    find(service, query)
    assert service.searches()[0]["q"] == sent


@pytest.mark.parametrize("query", ['"!', "cat " * 100])
def test_a_query_that_cannot_be_sent_is_refused(query):
    with pytest.raises(StudyError, match="another `query`"):
        plain_words(query)


@hypothesis_settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from("abcdefgh"), unique=True), max_size=4))
def test_merged_rankings_hold_each_link_once_in_order_of_its_best_rank(rankings):
    merged = [hit.url for hit in interleaved([list(map(Hit, each)) for each in rankings])]
    best = [min(each.index(url) for each in rankings if url in each) for url in merged]
    assert sorted(merged) == sorted({url for each in rankings for url in each})
    assert best == sorted(best)
