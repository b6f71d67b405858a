"""One vocabulary for the licences that the sources name in their different ways."""

import re

_CREATIVE_COMMONS = re.compile(r"(?:cc-)?(by(?:-nc)?(?:-sa|-nd)?)(?:-\d.*)?")
_PUBLIC_DOMAIN = re.compile(r"pdm?(-.*)?|public-domain.*")


def licence_code(name: str) -> str:
    """Reduce a licence's name to the code that `licences` lists, or "" if it has none.

    >>> licence_code("CC BY-SA 3.0 de")
    'by-sa'
    """
    words = re.sub(r"[\s_-]+", "-", name.strip().lower())
    if match := _CREATIVE_COMMONS.fullmatch(words):
        return match[1]
    if words.startswith(("cc0", "cc-zero")):
        return "cc0"
    return "pdm" if _PUBLIC_DOMAIN.fullmatch(words) else ""


def describe(code: str, version: str) -> tuple[str, str]:
    """The usual name and the URL of a Creative Commons licence or mark."""
    site = "https://creativecommons.org"
    if code == "cc0":
        return "CC0 1.0", f"{site}/publicdomain/zero/1.0/"
    if code == "pdm":
        return "Public Domain Mark 1.0", f"{site}/publicdomain/mark/1.0/"
    url = f"{site}/licenses/{code}/{version}/" if version else ""
    return f"CC {code.upper()} {version}".strip(), url
