"""XMP sidecars: in a tree like that of the photos, or merged into those that the user has.

Programs prefer a sidecar to what a photo holds, so a new one starts from the photo's own metadata.
"""

import hashlib
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from posixpath import splitext

from search_or_label.errors import StudyError
from search_or_label.formats.backups import Backups, write_safely
from search_or_label.formats.keywords import Lists, XmpError
from search_or_label.formats.media import kind_of
from search_or_label.formats.metadata import embedded_packet
from search_or_label.formats.records import PhotoTags, Tag
from search_or_label.formats.xmp import Keyword, Packet, has_our_tags, one_at_a_time

# A seal shows that nobody has changed a sidecar since we wrote it, and that it can be made again:
# from the photo, or as a copy of another sidecar.
_FROM_THE_PHOTO, _A_COPY = "search-or-label", "search-or-label copy"
_LONGEST_NAME = 255
IN_THE_WAY = "it is your own"

STEPS_IN_PHOTO_MANAGERS = """\
To see the tags in a photo manager, which does not look for them by itself:
  digiKam    Under Settings > Configure digiKam > Metadata > Sidecars, tick "Read from sidecar
             files". Select the photos, and choose Item > Reread Metadata From File.
  darktable  Under preferences > storage, tick "look for updated XMP files on startup". Start it
             again, and keep the XMP's version. It reads pier.jpg.xmp, and not pier.xmp.
  Immich     Under Administration > Jobs > Sidecar metadata, run Discover, and then Sync.
  Lightroom  Select the photos, and choose Metadata > Read Metadata from Files. That replaces edits
             which you had not saved to the files before this export. It needs the format
             xmp-lightroom, and reads no sidecar for a JPEG, HEIC, TIFF or DNG, only for camera raw.
  Apple Photos reads no sidecar in its library."""


@dataclass
class Outcome:
    """How many sidecars an export has changed, and which it could not."""

    written: int = 0
    left: dict[Path, str] = field(default_factory=dict)
    """The sidecars that lack their tags, with the reason."""
    photos_left: set[str] = field(default_factory=set)
    photos_done: set[str] = field(default_factory=set)
    """Those with a sidecar that has their tags. One with two sidecars may be among both."""
    sidecars: list[Path] = field(default_factory=list)
    """All that these photos have now, changed or not."""


@dataclass(frozen=True)
class Sidecars:
    """The sidecars of a library, named pier.jpg.xmp, or `by_stem` pier.xmp.

    Attributes:
        photos: The library's folder, if there is one.
        existing: For a photo's path, its sidecars there: its own first, then those of its twins.
        twins: For a photo's path, the raw files that belong to it.
        paths: For each concept, the levels that it is written under, its own keyword last.
    """

    photos: Path | None
    existing: Mapping[str, Sequence[str]]
    twins: Mapping[str, Sequence[str]]
    paths: Mapping[str, Sequence[str]]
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

        def names(path: str) -> list[str]:
            new, existing = self._new_name(path, folder), self.existing.get(path, ())
            if self.by_stem:
                has_one = new.casefold() in map(str.casefold, existing)
            else:
                # pier.xmp will do for pier.jpg, unless it would tag a pier.png too.
                existing = self.unshared(path)
                has_one = any(folder / name in self._own_sidecars(path) for name in existing)
            return [*existing] if has_one else [new, *existing]

        targets = ((photo, names(photo.path)) for photo in photos)
        return self._apply(folder, targets, unscored, Backups(backups, folder))

    def unmerge(self, strays: Iterable[str], backups: Path) -> Outcome:
        """`strays` are the sidecars that belong to no photo, or to none any more."""
        folder = self.photos or Path()
        targets = [(PhotoTags(path, []), [*names]) for path, names in self.existing.items()]
        targets += [(PhotoTags(splitext(name)[0], []), [name]) for name in strays]
        return self._apply(folder, targets, set(), Backups(backups, folder))

    def for_copies(
        self, photo: str, keywords: list[Keyword], needy: Sequence[str]
    ) -> tuple[dict[str, bytes], dict[str, str]]:
        """The sidecars that go with a photo's copy, and why any of them lacks the tags.

        They are the user's, with the tags added, and new ones for its `needy` files.
        """
        theirs, packets, failures = self._theirs(photo), dict[str, bytes](), dict[str, str]()
        for name in filter(theirs.__contains__, self.unshared(photo)):
            packets[name] = theirs[name]
            try:
                in_the_photo = self._embedded(photo, Path(name)).lists()
                packet = Packet.parse(theirs[name])
                fields = packet.listed()
                packet.remove_ours(in_the_photo)
                packet.add(keywords)
                if packet.listed() != fields:
                    packets[name] = packet.to_bytes()
            except XmpError as error:
                failures |= {name: str(error)} if keywords else {}
        # pier.xmp cannot go with the copy if it is a pier.png's too, but what it says does.
        has_shared = theirs.keys() > packets.keys()
        for file in dict.fromkeys([*needy, *([photo] if has_shared else [])]):
            sources = [name for name in theirs if _is_named_after(name, file)]
            for name in self.names_for_a_copy(file) if keywords or has_shared else ():
                if name.casefold() not in map(str.casefold, packets):
                    source = self.photos / sources[0] if sources and self.photos else None
                    packets[name] = self._made(photo, Path(name), source, keywords)
        return packets, failures

    def names_for_a_copy(self, file: str) -> list[str]:
        """Whoever gets it may use Lightroom, which reads only pier.xmp, and only for camera raw."""
        for_lightroom = [f"{splitext(file)[0]}.xmp"] if kind_of(file) == "camera raw" else []
        return [self._new_name(file, Path()), *for_lightroom]

    def their_lists(self, photo: str) -> list[Lists]:
        """The user's keywords in each of a photo's sidecars that can be read."""
        found: list[Lists] = []
        for content in self._theirs(photo).values():
            with suppress(XmpError):
                packet = Packet.parse(content)
                packet.remove_ours({})
                found.append(packet.lists())
        return found

    def unshared(self, photo: str) -> list[str]:
        return [name for name in self.existing.get(photo, ()) if self._sharing[name] == 1]

    def keywords(self, tags: Iterable[Tag]) -> list[Keyword]:
        keywords = []
        for tag in tags:
            details = {name: value for name, value in tag._asdict().items() if value is not None}
            keywords.append(Keyword(self.paths[details.pop("concept")], details))
        return keywords

    @cached_property
    def _sharing(self) -> Counter[str]:
        return Counter(name for sidecars in self.existing.values() for name in sidecars)

    def _theirs(self, photo: str) -> dict[str, bytes]:
        """The sidecars of a photo and its twins, but for those that hold nothing of the user's."""
        names = self.existing.get(photo, ())
        contents = {name: (self.photos / name).read_bytes() for name in names if self.photos}
        return {
            n: packet for n, packet in contents.items() if not _is_sealed(packet, _FROM_THE_PHOTO)
        }

    def _apply(
        self,
        folder: Path,
        targets: Iterable[tuple[PhotoTags, list[str]]],
        unscored: set[str],
        backups: Backups | None,
    ) -> Outcome:
        owners, outcome = defaultdict(list), Outcome()
        for photo, names in targets:
            for name in names:
                owners[name].append(photo)
        for name, owning in owners.items():
            path = folder / name
            # Lightroom reads pier.xmp for pier.NEF alone, whatever else is called pier.
            photos = [p for p in owning if kind_of(p.path) == "camera raw"] or owning
            for displaced in (photo for photo in owning if photo.tags and photo not in photos):
                outcome.left[folder / displaced.path] = "its name is that of a raw file's sidecar"
                outcome.photos_left.add(displaced.path)
            tags = {tag.concept: tag for photo in photos for tag in photo.tags}
            try:
                if path.exists() and all(photo.path in unscored for photo in photos):
                    outcome.sidecars.append(path)
                    continue
                keywords = self.keywords(tags.values())
                with one_at_a_time:
                    outcome.written += self._update(path, photos[0].path, keywords, backups)
            except (OSError, XmpError) as error:
                outcome.left[path] = getattr(error, "strerror", None) or str(error)
                outcome.photos_left.update(photo.path for photo in photos)
            else:
                outcome.photos_done.update(photo.path for photo in photos)
                outcome.sidecars += [path] if tags else []
        return outcome

    def _update(
        self, path: Path, photo: str, keywords: list[Keyword], backups: Backups | None
    ) -> bool:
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
        elif backups and before is not None:
            if not (keywords or has_our_tags(before)):
                return False
            after = _merged(path, before, keywords, self._embedded(photo, path).lists(), backups)
        elif keywords:
            raise XmpError(IN_THE_WAY)
        else:
            return False
        if after is None:
            path.unlink()
        elif after != before:
            write_safely(path, after)
        return after != before

    def _made(
        self, photo: str, target: Path, source: Path | None, keywords: list[Keyword]
    ) -> bytes:
        packet, in_the_photo = self._embedded(photo, target), dict[str, list[str]]()
        if source:
            with suppress(XmpError):
                in_the_photo, packet = packet.lists(), Packet.parse(source.read_bytes())
        packet.remove_ours(in_the_photo)
        packet.add(keywords)
        body = packet.to_bytes()
        return body + _seal(body, _A_COPY if source else _FROM_THE_PHOTO)

    def _embedded(self, photo: str, sidecar: Path) -> Packet:
        """The metadata in the files that a sidecar stands for: pier.xmp is pier.NEF's too."""
        owner, files = sidecar.stem.casefold(), map(Path, [*self.twins.get(photo, ()), photo])
        own = [file for file in files if owner in (file.name.casefold(), file.stem.casefold())]
        # A Live Photo's clip has nothing to say of the still.
        stills = [file for file in own if kind_of(file.name) != "video"]
        paths = [self.photos / file for file in stills or own if self.photos]
        return embedded_packet(*filter(Path.is_file, paths))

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
        names = (name for name in self.existing.get(photo, ()) if _is_named_after(name, photo))
        return [self.photos / name for name in names if self.photos]

    def _new_name(self, photo: str, folder: Path) -> str:
        if Path(photo).is_absolute() or ".." in Path(photo).parts:
            raise StudyError(f"The photo '{photo}' would get a sidecar outside {folder}.")
        fits = len(os.fsencode(f"{Path(photo).name}.xmp")) <= _LONGEST_NAME
        return f"{photo if fits and not self.by_stem else splitext(photo)[0]}.xmp"


def _is_named_after(sidecar: str, file: str) -> bool:
    return splitext(sidecar)[0].casefold() in {file.casefold(), splitext(file)[0].casefold()}


def _merged(
    path: Path, before: bytes, keywords: list[Keyword], in_the_photo: Lists, backups: Backups
) -> bytes:
    """A sidecar of the user's, with these keywords in place of our earlier ones.

    The backup has the sidecar as the user last changed it. With no tags, that comes back.
    """
    packet = Packet.parse(before)
    fields = packet.listed()
    packet.remove_ours(in_the_photo)
    theirs = packet.to_bytes()
    packet.add(keywords)
    if packet.listed() == fields:
        return before
    if path.is_symlink() or not path.stat().st_mode & 0o200:
        raise XmpError("it is a link, or read-only")
    after = packet.to_bytes()
    # A sidecar with none of our tags is itself the original, whatever an older backup says.
    original = backups.original(path, theirs) if has_our_tags(before) else before
    backups.keep(path, before if original is None else original)
    return after if keywords or original is None else original


def _is_sealed(packet: bytes | None, words: str) -> bool:
    body = (packet or b"")[: -len(_seal(b"", words))]
    return packet == body + _seal(body, words)


def _seal(body: bytes, words: str) -> bytes:
    return f"<!-- {words} {hashlib.sha256(body).hexdigest()[:16]} -->\n".encode()
