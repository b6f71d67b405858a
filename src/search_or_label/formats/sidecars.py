"""XMP sidecars: in a tree like that of the photos, or merged into those that the user has.

Programs prefer a sidecar to what a photo holds, so a new one starts from the photo's own metadata.
"""

import hashlib
import os
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from posixpath import splitext

from search_or_label.errors import StudyError
from search_or_label.files import written_whole
from search_or_label.formats.metadata import embedded_packet
from search_or_label.formats.records import PhotoTags, Tag
from search_or_label.formats.xmp import Keyword, Packet, XmpError, read_keywords

# A seal shows that nobody has changed a sidecar since we wrote it, and that it can be made again:
# from the photo, or as a copy of another sidecar.
_FROM_THE_PHOTO, _A_COPY = "search-or-label", "search-or-label copy"
_LONGEST_NAME = 255
IN_THE_WAY = "it is your own"


@dataclass
class Outcome:
    """How many sidecars an export has changed, and which it could not."""

    written: int = 0
    left: dict[Path, str] = field(default_factory=dict)
    """The sidecars that lack their tags, with the reason."""
    photos_left: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Sidecars:
    """The sidecars of a library, named pier.jpg.xmp, or `by_stem` pier.xmp.

    Attributes:
        photos: The library's folder, if there is one.
        existing: For a photo's path, its sidecars there: its own first, then those of its twins.
        twins: For a photo's path, the raw files that belong to it.
        lineages: For each concept, its parents from the top, and itself.
    """

    photos: Path | None
    existing: Mapping[str, Sequence[str]]
    twins: Mapping[str, Sequence[str]]
    lineages: Mapping[str, Sequence[str]]
    by_stem: bool

    def write(self, folder: Path, photos: Iterable[PhotoTags], unscored: set[str]) -> Outcome:
        """Replace an earlier export's sidecars, or remove them if no tag is left, but no others.

        That of an `unscored` photo stays, as it may hold the models' tags from before it was moved.
        """
        targets = ((photo, [self._new_name(photo.path, folder)]) for photo in photos)
        return self._apply(folder, targets, unscored, backups=None)

    def merge(self, photos: Iterable[PhotoTags], unscored: set[str], backups: Path) -> Outcome:
        """Bring our tags up to date in every sidecar beside the photos, after backing it up."""
        if (folder := self.photos) is None:
            raise StudyError(
                "This study has no `photos` folder, so there is nothing to merge into."
            )

        sharing = Counter(name for sidecars in self.existing.values() for name in sidecars)

        def names(path: str) -> list[str]:
            new, existing = self._new_name(path, folder), self.existing.get(path, ())
            if self.by_stem:
                has_one = new.casefold() in map(str.casefold, existing)
            else:
                # pier.xmp will do for pier.jpg, unless it would tag a pier.png too.
                existing = [name for name in existing if sharing[name] == 1]
                has_one = any(folder / name in self._own_sidecars(path) for name in existing)
            return [*existing] if has_one else [new, *existing]

        targets = ((photo, names(photo.path)) for photo in photos)
        return self._apply(folder, targets, unscored, backups)

    def unmerge(self, photos: Iterable[str], backups: Path) -> Outcome:
        targets = ((PhotoTags(path, []), [*self.existing.get(path, ())]) for path in photos)
        return self._apply(self.photos or Path(), targets, set(), backups)

    def _apply(
        self,
        folder: Path,
        targets: Iterable[tuple[PhotoTags, list[str]]],
        unscored: set[str],
        backups: Path | None,
    ) -> Outcome:
        owners, outcome = defaultdict(list), Outcome()
        for photo, names in targets:
            for name in names:
                owners[name].append(photo)
        for name, photos in owners.items():
            path = folder / name
            tags = {tag.concept: tag for photo in photos for tag in photo.tags}
            try:
                if path.exists() and all(photo.path in unscored for photo in photos):
                    continue
                keywords = list(map(self._keyword, tags.values()))
                backup = backups and backups / name
                outcome.written += self._update(path, photos[0].path, keywords, backup)
            except (OSError, XmpError) as error:
                outcome.left[path] = getattr(error, "strerror", None) or str(error)
                outcome.photos_left.update(photo.path for photo in photos)
        return outcome

    def _update(self, path: Path, photo: str, keywords: list[Keyword], backup: Path | None) -> bool:
        """Bring one sidecar up to date, and return whether it has changed."""
        if not path.exists() and path.with_suffix(".XMP").exists():
            path = path.with_suffix(".XMP")
        before = path.read_bytes() if path.exists() else None
        if not (keywords or before):
            return False
        source = self._source(photo, path)
        can_be_remade = before is None or _is_sealed(before, _FROM_THE_PHOTO)
        # Beside its photo, a copy may have taken the place of what it was copied from.
        if source and _is_sealed(before, _A_COPY):
            can_be_remade = not any(map(path.samefile, self._own_sidecars(photo)))
        if can_be_remade and not path.is_symlink():
            after = self._made(photo, path, source, keywords) if keywords else None
        elif backup and before is not None:
            if not keywords and b"search-or-label" not in before:
                return False
            in_the_photo = read_keywords(self._embedded(photo, path).to_bytes()).theirs
            after = _merged(path, before, keywords, in_the_photo, backup)
        elif keywords:
            raise XmpError(IN_THE_WAY)
        else:
            return False
        if after is None:
            path.unlink()
        elif after != before:
            _replace(path, after)
        return after != before

    def _made(
        self, photo: str, target: Path, source: Path | None, keywords: list[Keyword]
    ) -> bytes:
        packet, in_the_photo = self._embedded(photo, target), list[str]()
        if source:
            with suppress(XmpError):
                in_the_photo = read_keywords(packet.to_bytes()).theirs
                packet = Packet.parse(source.read_bytes())
        packet.remove_ours(in_the_photo)
        packet.add(keywords)
        body = packet.to_bytes()
        return body + _seal(body, _A_COPY if source else _FROM_THE_PHOTO)

    def _embedded(self, photo: str, sidecar: Path) -> Packet:
        """The metadata in the files that a sidecar stands for: pier.xmp is pier.NEF's too."""
        owner, packet = sidecar.stem.casefold(), Packet()
        for file in map(Path, [*self.twins.get(photo, ()), photo]):
            is_its_own = owner in (file.name.casefold(), file.stem.casefold())
            if self.photos and is_its_own and (self.photos / file).exists():
                packet.absorb(embedded_packet(self.photos / file))
        return packet

    def _source(self, photo: str, target: Path) -> Path | None:
        """The user's own sidecar of a photo, other than `target`, and of its name if possible."""
        named = target.name.casefold()
        sidecars = self._own_sidecars(photo)
        for path in sorted(sidecars, key=lambda sidecar: sidecar.name.casefold() != named):
            is_another = path.exists() and not (target.exists() and path.samefile(target))
            if is_another and not _is_sealed(path.read_bytes(), _FROM_THE_PHOTO):
                return path
        return None

    def _own_sidecars(self, photo: str) -> list[Path]:
        """A photo's sidecars, without its twins': a raw file's development does not suit a JPEG."""
        owners = {photo.casefold(), splitext(photo)[0].casefold()}
        names = (n for n in self.existing.get(photo, ()) if splitext(n)[0].casefold() in owners)
        return [self.photos / name for name in names if self.photos]

    def _new_name(self, photo: str, folder: Path) -> str:
        if Path(photo).is_absolute() or ".." in Path(photo).parts:
            raise StudyError(f"The photo '{photo}' would get a sidecar outside {folder}.")
        fits = len(os.fsencode(f"{Path(photo).name}.xmp")) <= _LONGEST_NAME
        return f"{photo if fits and not self.by_stem else splitext(photo)[0]}.xmp"

    def _keyword(self, tag: Tag) -> Keyword:
        details = {name: value for name, value in tag._asdict().items() if value is not None}
        return Keyword(self.lineages[details.pop("concept")], details)


def _merged(
    path: Path, before: bytes, keywords: list[Keyword], in_the_photo: list[str], backup: Path
) -> bytes:
    """A sidecar of the user's, with these keywords in place of our earlier ones.

    The backup has the sidecar as the user last changed it. With no tags, that comes back.
    """
    saved = backup.read_bytes() if backup.exists() else None
    saved_fields = None if saved is None else _parsed(saved).listed()
    packet = _parsed(before)
    fields = packet.listed()
    packet.remove_ours(in_the_photo)
    is_saved = packet.listed() == saved_fields
    packet.add(keywords)
    if packet.listed() == fields:
        return before
    if path.is_symlink() or not path.stat().st_mode & 0o200:
        raise XmpError("it is a link, or read-only")
    if not is_saved:
        _replace(backup, before)
    return saved if saved is not None and is_saved and not keywords else packet.to_bytes()


def _parsed(packet: bytes) -> Packet:
    return Packet.parse(packet) if packet.strip() else Packet()


def _replace(path: Path, content: bytes) -> None:
    """Write a file so that after a kill or a power cut it is either old or new."""
    with written_whole(path) as partial, partial.open("wb") as file:
        file.write(content)
        if path.exists():
            shutil.copymode(path, partial)
            file.flush()
            os.fsync(file.fileno())


def _is_sealed(packet: bytes | None, words: str) -> bool:
    body = (packet or b"")[: -len(_seal(b"", words))]
    return packet == body + _seal(body, words)


def _seal(body: bytes, words: str) -> bytes:
    return f"<!-- {words} {hashlib.sha256(body).hexdigest()[:16]} -->\n".encode()
