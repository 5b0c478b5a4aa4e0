"""Files of a Hugging Face repository, whole or in pieces. What is on disk is never asked for."""

import math
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import huggingface_hub
from huggingface_hub import constants, errors, utils

from keras_cbp import progress, storage
from keras_cbp.errors import InputError

# The commits that the shipped recipes' figures were measured with.
PINNED = {
    "facebook/dinov2-base": "f9e44c814b77203eaa57a6bdbbd535f21ede1415",
    "facebook/dinov2-small": "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "google/siglip2-base-patch16-224": "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    "timm/mobilenetv3_small_100.lamb_in1k": "76b303ec28c466e9df37f4745dfb7aef20ab87ae",
    "timm/resnet50.tv_in1k": "78f3ecfdb38e06d9b8397f662e7ab8fee96026fa",
}
_CONNECTIONS = 8

Span = tuple[int, int]


class Repository:
    """`owner/model` or `owner/model@revision`, at one commit."""

    def __init__(self, name: str) -> None:
        self.name, _, revision = name.removeprefix("hf://").partition("@")
        revisions = [revision] if revision else [PINNED.get(self.name, "main"), "main"]
        with self.explained("config.json"):
            # A commit that is already on disk comes first, so that weights never change unasked.
            known = (self._cached("config.json", each) for each in revisions)
            config = next((path for path in known if isinstance(path, str)), None)
            config = config or self._download("config.json", revisions[0])
        self.folder = Path(config).parent
        self.commit = self.folder.name

    def find(self, file: str) -> Path | None:
        """The whole file, downloaded if need be. None if the repository has no such file."""
        with self.explained(file):
            try:
                path = self._cached(file, self.commit) or self._download(file, self.commit)
            except errors.RemoteEntryNotFoundError:
                return None
        return Path(path) if isinstance(path, str) else None

    def offers(self, file: str) -> bool:
        if (self.folder / file).exists() or any(RemoteFile(self, file).folder.glob("[0-9]*")):
            return True
        with self.explained(file):
            try:
                return bool(huggingface_hub.get_hf_file_metadata(self.url(file)))
            except errors.RemoteEntryNotFoundError:
                return False

    def download_all(self) -> None:
        with self.explained("its files"):
            huggingface_hub.snapshot_download(self.name, revision=self.commit)

    def url(self, file: str) -> str:
        return huggingface_hub.hf_hub_url(self.name, file, revision=self.commit)

    @contextmanager
    def explained(self, what: str) -> Iterator[None]:
        """Turn a failure to get `what` into its cause and remedy."""
        try:
            yield
        except errors.GatedRepoError as error:
            raise InputError(
                f"The backbone '{self.name}' is gated. Accept its terms at "
                f"https://huggingface.co/{self.name}, then log in with: hf auth login"
            ) from error
        except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
            raise InputError(
                f"The backbone '{self.name}' is neither a local folder nor a model on Hugging "
                "Face. Check the name. For a private model, log in with: hf auth login"
            ) from error
        except errors.RevisionNotFoundError as error:
            raise InputError(f"The backbone '{self.name}' has no such revision.") from error
        except errors.RemoteEntryNotFoundError as error:
            raise InputError(f"The backbone '{self.name}' has no {what}.") from error
        except (OSError, RuntimeError, errors.HTTPError, errors.XetDownloadError) as error:
            if getattr(error, "errno", None):
                raise  # The trouble is the disk's, and its own message says so.
            reason = str(error.__cause__ or error).strip().partition("\n")[0][:200]
            raise InputError(
                f"The backbone '{self.name}' is not a local folder, and {what} could not be "
                f"downloaded: {reason}\nCheck the network and give the same command again; what "
                f"has arrived is kept. To work offline, first run 'hf download {self.name}' "
                "while connected, or set backbone.name to a folder with its files."
            ) from error

    def _cached(self, file: str, revision: str) -> object:
        return huggingface_hub.try_to_load_from_cache(self.name, file, revision=revision)

    def _download(self, file: str, revision: str) -> str:
        return huggingface_hub.hf_hub_download(self.name, file, revision=revision)


class RemoteFile:
    """A file of which only the spans that are read are downloaded, and kept."""

    def __init__(self, repository: Repository, name: str) -> None:
        self._repository, self.name = repository, name
        model = repository.name.replace("/", "--")
        self.folder = Path(constants.HF_ASSETS_CACHE, "keras-cbp", model, repository.commit)
        self.folder /= name.replace("/", "--")

    def read(self, span: Span) -> bytes:
        self.fetch([span], "its weights")
        return self._path(span).read_bytes()

    def fetch(self, spans: Iterable[Span], what: str) -> None:
        missing = [span for span in spans if not self._holds(span)]
        if not missing:
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        megabytes = math.floor(sum(stop - start for start, stop in missing) / 1e6)
        if megabytes:
            progress.say(f"{self._repository.name}: downloading {what}, {megabytes} MB.")
        with (
            self._repository.explained(what),
            progress.bar("Download", megabytes) as advance,
            ThreadPoolExecutor(_CONNECTIONS) as pool,
        ):
            arrived = shown = 0
            for size in pool.map(self._download, missing):
                arrived += size
                advance(arrived // 10**6 - shown)
                shown = arrived // 10**6

    def _download(self, span: Span) -> int:
        start, stop = span
        wanted = {"Range": f"bytes={start}-{stop - 1}", "Accept-Encoding": "identity"}
        with utils.http_stream_backoff(
            "GET",
            self._repository.url(self.name),
            headers=utils.build_hf_headers() | wanted,
            timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT,
            max_retries=2,
        ) as response:
            utils.hf_raise_for_status(response)
            if not response.headers.get("Content-Range", "").startswith(f"bytes {start}-"):
                raise OSError("the server does not send parts of files")
            content = response.read()
        if len(content) != stop - start:
            raise OSError("the download was cut short")
        with storage.atomic(self._path(span)) as partial:
            partial.write_bytes(content)
        return len(content)

    def _holds(self, span: Span) -> bool:
        path = self._path(span)
        return path.exists() and path.stat().st_size == span[1] - span[0]

    def _path(self, span: Span) -> Path:
        return self.folder / "{}-{}".format(*span)
