"""Finding the photos of an export, whose tool has moved or renamed them."""

import re
from collections import Counter
from collections.abc import Iterable

from search_or_label.study.matching import PhotoMatcher
from search_or_label.study.photos import photo_id

_UPLOAD = re.compile(r"[0-9a-f]{8}-(.+)")


def find_photos(mentions: Iterable[str], matcher: PhotoMatcher) -> dict[str, str]:
    """Return the id for each mention that can mean one photo only."""
    as_uploaded = {image: _as_uploaded(image) for image in matcher.ids}
    namesakes = Counter(as_uploaded.values())
    uploads = {name: image for image, name in as_uploaded.items() if namesakes[name] == 1}
    found, moved = {}, {}
    for mention in mentions:
        parts = photo_id(mention).replace("\\", "/").split("/")
        tails = ("/".join(parts[start:]) for start in range(1, len(parts)))
        if len(candidates := matcher.candidates(mention)) == 1:
            found[mention] = candidates[0]
        elif tail := next((tail for tail in tails if tail in matcher.ids), None):
            moved[mention] = tail
        elif (upload := _UPLOAD.fullmatch(parts[-1])) and _as_uploaded(upload[1]) in uploads:
            found[mention] = uploads[_as_uploaded(upload[1])]
    # If 2023/a.jpg and 2024/a.jpg both end in a.jpg, nothing tells which of them it is.
    claims = Counter([*found.values(), *moved.values()])
    return found | {mention: image for mention, image in moved.items() if claims[image] == 1}


def _as_uploaded(path: str) -> str:
    """Label Studio keeps an upload's file name, but for spaces and punctuation."""
    return re.sub(r"[^-\w.]", "", path.rpartition("/")[2].replace(" ", "_")).casefold()
