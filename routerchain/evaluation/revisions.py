"""A catalog as it was at a git revision. The work tree and the index are left alone."""

import io
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from routerchain.catalog import Catalog, CatalogError
from routerchain.catalog.formats.paths import DATA_SUFFIXES, DOCUMENT_SUFFIXES
from routerchain.core.errors import InputError, excerpt
from routerchain.limits import FILE_BYTES

_LINK = "120000"


@dataclass(frozen=True, slots=True)
class Revision:
    """`path` is the catalog's, from the top of `repository`."""

    name: str
    repository: Path
    tree: str
    path: Path

    @classmethod
    def find(cls, name: str, path: Path) -> "Revision":
        """The revision, in the repository that `path` is or once was in."""
        path = path.expanduser().resolve()
        folder = next(each for each in (path, *path.parents) if each.is_dir())
        top = Path(os.fsdecode(_git(folder, "rev-parse", "--show-toplevel")).removesuffix("\n"))
        try:
            tree = _git(top, "rev-parse", "--verify", "--end-of-options", f"{name}^{{tree}}")
        except InputError as error:
            raise InputError(
                f"git knows no revision {excerpt(name)}. In a shallow clone, fetch it first."
            ) from error
        return cls(name, top, tree.decode().strip(), path.relative_to(top))

    @contextmanager
    def catalog(self) -> Iterator[Catalog | None]:
        """None if the catalog wasn't there. Its documents can be read until the block ends."""
        with TemporaryDirectory() as temporary:
            root = Path(temporary).resolve()
            self._copy_to(root)
            try:
                catalog = Catalog.load(root / self.path) if (root / self.path).exists() else None
            except CatalogError as error:
                raise CatalogError(
                    replace(
                        each, file=each.file and Path(f"{self.name}:{each.file.relative_to(root)}")
                    )
                    for each in error.problems
                ) from error
            yield catalog

    def _copy_to(self, root: Path) -> None:
        """Not `git archive` or a checkout, which obey attributes and run filters."""
        entries = list(self._entries())
        wanted = "".join(f"{blob}\n" for _, blob, size, _ in entries if size <= FILE_BYTES).encode()
        stream = io.BytesIO(_git(self.repository, "cat-file", "--batch", stdin=wanted))
        links = {}
        for mode, _, size, name in entries:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            with (root / name).open("xb") as file:
                if size > FILE_BYTES:  # its size alone, for the loader to refuse if it needs it
                    file.truncate(FILE_BYTES + 1)
                    continue
                stream.readline()
                data = stream.read(size + 1)[:size]
                file.write(data)
            if mode == _LINK:
                links[root / name] = os.fsdecode(data)
        for link, target in links.items():  # last, so that nothing is written through one
            link.unlink()
            link.symlink_to(target)

    def _entries(self) -> Iterator[tuple[str, str, int, str]]:
        """The mode, object, size and path of each file that the catalog could read."""
        is_file = self.path.suffix.lower() in DATA_SUFFIXES
        folder = (self.path.parent if is_file else self.path).as_posix()
        listing = _git(self.repository, "ls-tree", "-rlz", self.tree, "--", folder)
        for entry in os.fsdecode(listing).split("\0")[:-1]:
            details, _, name = entry.partition("\t")
            mode, kind, blob, size = details.split()
            path = PurePosixPath(name)
            readable = mode == _LINK or path.suffix.lower() in DATA_SUFFIXES + DOCUMENT_SUFFIXES
            inside = ".." not in path.parts and not path.is_absolute()
            if kind == "blob" and readable and inside:
                yield mode, blob, int(size), name


def _git(folder: Path, *args: str, stdin: bytes = b"") -> bytes:
    command = ["git", "--literal-pathspecs", *args]
    try:
        result = subprocess.run(command, cwd=folder, input=stdin, capture_output=True)
    except FileNotFoundError as error:
        raise InputError("git is not installed.") from error
    if result.returncode:
        raise InputError(f"git says: {result.stderr.decode(errors='replace').strip()}")
    return result.stdout
