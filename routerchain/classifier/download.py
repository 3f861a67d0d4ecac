"""Where a local model's files come from: the Hugging Face hub, or a folder."""

import re
from dataclasses import dataclass
from pathlib import Path

from routerchain.classifier import cache
from routerchain.core.errors import InputError, SetupError, excerpt
from routerchain.core.files import cache_folder

FORMAT = 2
"""Raise this when the stored parts of a model, or the poolings made from them, change."""
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


@dataclass(frozen=True)
class HubModel:
    name: str
    revision: str | None = None
    megabytes: int | None = None

    @property
    def key(self) -> str:
        """With no revision, the model stays as it was when first fetched."""
        return cache.digest(self.name, self.revision, FORMAT)

    def find(self, file: str) -> Path | None:
        """Download a file, with the hub's progress bar. None if the model has no such file."""
        from huggingface_hub import hf_hub_download

        try:
            # Given a commit, the client makes no request for a file that it already has.
            return Path(hf_hub_download(self.name, file, revision=self.revision))
        except Exception as error:  # the client passes on its HTTP library's errors as they are
            if _is_missing_file(error) and not self.revision:
                return None
            raise SetupError(self._advice(error)) from error

    def _advice(self, error: Exception) -> str:
        size = f" ({self.megabytes} MB, needed once)" if self.megabytes else ""
        lines = [
            f"Could not download the embedding model {self.name}{size}: {type(error).__name__}.",
            "Check that huggingface.co can be reached and that HF_HOME is a folder you can write "
            "to. With no network, copy routerchain's cache folder from a machine where it has run "
            f"to {cache_folder()}.",
        ]
        if self == MULTILINGUAL:
            lines.append(
                "This is the multilingual encoder, which a catalog in another language gets by "
                "default. To do without it, put 'encoder: english' in catalog.yaml, pass "
                "--encoder english, or set ROUTERCHAIN_ENCODER=english."
            )
        elif not self.revision:
            lines.append("Check the name too: there is no such folder here.")
        return "\n".join(lines)


@dataclass(frozen=True)
class FolderModel:
    name: str
    key: str
    """Changes with the files, so that a model that was trained again is read again."""

    def find(self, file: str) -> Path | None:
        path = Path(self.name, file)
        return path if path.is_file() else None


Source = HubModel | FolderModel

ENGLISH = HubModel("Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9", 23)
MULTILINGUAL = HubModel(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    480,
)
_KNOWN = {"english": ENGLISH, "multilingual": MULTILINGUAL, MULTILINGUAL.name: MULTILINGUAL}


def source_of(name: str) -> Source:
    """The model of a name. A folder that has a built-in name is written `./english`."""
    if name in _KNOWN:
        return _KNOWN[name]
    if name and Path(name).expanduser().is_dir():
        folder = Path(name).expanduser().resolve()
        files = sorted([*folder.glob("*.*"), *folder.glob("*/config.json")])
        stamps = [(str(f), f.stat().st_size, f.stat().st_mtime_ns) for f in files if f.is_file()]
        return FolderModel(str(folder), cache.digest(str(folder), stamps, FORMAT))
    if _HUB_ID.fullmatch(name):
        return HubModel(name)
    raise InputError(
        f"There is no encoder or folder called {excerpt(name)}. Give english, multilingual, a "
        "sentence-transformers model's hub id (owner/name) or folder, or provider:name."
    )


def _is_missing_file(error: Exception) -> bool:
    """The hub says so itself. A mirror gives a bare 404, which the client wraps."""
    from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError

    refusal = error if isinstance(error, HfHubHTTPError) else error.__cause__
    is_404 = isinstance(refusal, HfHubHTTPError) and refusal.response.status_code == 404
    return is_404 and isinstance(error, EntryNotFoundError)


def built_in_name(source: Source) -> str | None:
    return next((name for name, known in _KNOWN.items() if known == source), None)
