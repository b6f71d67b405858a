"""One keyword under several paths, ours or the user's."""

from hypothesis import given
from hypothesis import strategies as st

from search_or_label.formats.keywords import DIGIKAM, FLAT, LIGHTROOM, WRITTEN, read_keywords
from search_or_label.formats.xmp import Keyword, Packet
from tests.media import packet_of

WINDOWS = "MicrosoftPhoto:LastKeywordXMP"
PATHS = st.lists(
    st.sampled_from(["crane", "Birds|crane", "Animals|Birds|crane", "Machines|crane", "Birds"]),
    unique=True,
)


def tagged(content, *paths):
    packet = Packet.parse(content)
    packet.remove_ours({})
    packet.add([Keyword(path.split("|"), {"source": "model"}) for path in paths])
    return packet


def test_each_is_written_under_its_own_path_and_the_flat_keyword_once():
    packet = tagged(b"", "Birds|crane", "Structures|crane")
    assert packet.entries(FLAT) == ["crane"]
    assert packet.entries(LIGHTROOM) == ["Birds|crane", "Structures|crane"]
    assert packet.entries(DIGIKAM) == ["Birds/crane", "Structures/crane"]


def test_the_users_namesake_stays_theirs_and_ours_goes_even_from_digikams_copies():
    packet = tagged(packet_of("Origami|crane", field=LIGHTROOM), "Birds|crane")
    assert packet.entries(LIGHTROOM) == ["Origami|crane", "Birds|crane"]
    packet.set_entries(WINDOWS, packet.entries(DIGIKAM))
    assert set(read_keywords(packet.to_bytes()).theirs) == {"Origami|crane", "crane"}
    assert tagged(packet.to_bytes()).entries(WINDOWS) == ["Origami/crane"]


def test_a_keyword_that_the_user_has_further_down_is_not_repeated():
    packet = tagged(packet_of("Animals|Birds|Crane", field=LIGHTROOM), "Birds|crane", "crane")
    assert packet.entries(LIGHTROOM) == ["Animals|Birds|Crane"]


@given(theirs=PATHS, field=st.sampled_from(WRITTEN), first=PATHS, second=PATHS)
def test_merging_and_unmerging_are_exact(theirs, field, first, second):
    entries = {
        FLAT: [p.split("|")[-1] for p in theirs],
        DIGIKAM: [p.replace("|", "/") for p in theirs],
    }
    before = packet_of(*dict.fromkeys(entries.get(field, theirs)), field=field)
    merged = tagged(before, *first).to_bytes()
    written = Packet.parse(merged).entries(LIGHTROOM)
    assert all(any(f"|{entry}".endswith(f"|{path}") for entry in written) for path in first)
    assert tagged(merged, *second).listed() == tagged(before, *second).listed()
    assert tagged(merged).listed() == Packet.parse(before).listed()
