"""A model folder in S3, Google Cloud Storage or Azure, which have no locks and no renames.

A trainer takes a number by creating NAME/VERSION/.claim, which the store lets only one do. It then
uploads the files, and the manifest last. A version with no manifest does not exist for any reader.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from obstore.exceptions import AlreadyExistsError, BaseError, GenericError, PreconditionError
from obstore.store import from_url

from snowdepth.addresses import without_secrets
from snowdepth.errors import ModelFolderError, StoreError
from snowdepth.store.layout import PIN_FILE, VERSION, Pin
from snowdepth.store.versions import MANIFEST

if TYPE_CHECKING:
    from obstore import PutMode, UpdateVersion
    from obstore.store import ClientConfig, ObjectStore

_ADDRESS = re.compile(r"(s3|gs|az)://[^/?#@\s]+(/[^?#]*)?")
_CLAIM = ".claim"
# A reader can simply ask again, but a write may hold the result of hours of training.
_READ_PATIENCE, _WRITE_PATIENCE = timedelta(seconds=3), timedelta(minutes=3)
_SILENCE = timedelta(seconds=10)
_LONGEST_TRANSFER = timedelta(minutes=10)


class Bucket:
    def __init__(self, address: str) -> None:
        """Credentials, the region and any endpoint come from the store's usual variables."""
        if not _ADDRESS.fullmatch(address):
            raise ModelFolderError(
                f"{without_secrets(address)} cannot be a model folder. Give a path, or the text "
                "s3://BUCKET/FOLDER, gs://BUCKET/FOLDER or az://CONTAINER/FOLDER."
            )
        self.address = address.rstrip("/")
        with self.trying("open"):
            self._reader = self._connect(_READ_PATIENCE, {"read_timeout": _SILENCE})
            # MinIO drops a connection once it has refused a write, so none is used twice.
            self._writer = self._connect(_WRITE_PATIENCE, {"pool_max_idle_per_host": "0"})

    def _connect(self, patience: timedelta, options: "ClientConfig") -> "ObjectStore":
        return from_url(
            self.address,
            # Plain HTTP is used only where the user's own endpoint says http://.
            client_options={"allow_http": True, "timeout": _LONGEST_TRANSFER, **options},
            retry_config={"retry_timeout": patience, "max_retries": 100},
        )

    @property
    def identity(self) -> str:
        """One address is another bucket at another endpoint, or in another Azure account."""
        placing = re.compile(r"(AWS|AZURE|GOOGLE)_.*(ENDPOINT|BASE_URL|ACCOUNT_NAME).*")
        variables = [each for each in os.environ.items() if placing.fullmatch(each[0])]
        return repr([self.address, *sorted(variables)])

    @contextmanager
    def trying(self, action: str) -> Iterator[None]:
        try:
            yield
        except (BaseError, OSError, ValueError) as error:
            # Further lines repeat the first as a Rust value. S3 says why in XML.
            cause = str(error).partition("\n\nDebug source")[0]
            said = re.search(r"<Message>(.*?)</Message>", cause)
            raise StoreError(
                f"Cannot {action} the model folder {self.address}: "
                f"{without_secrets(said[1] if said else ' '.join(cause.split())).rstrip('.')}."
            ) from error

    def listing(self) -> dict[str, str]:
        """Every key, with a stamp that changes when its object does."""
        found = self._reader.list().collect()
        return {each["path"]: f"{each['e_tag']} {each['size']}" for each in found}

    def read(self, key: str) -> bytes:
        return bytes(self._reader.get(key).bytes())

    def write(self, key: str, content: bytes | Path, mode: "PutMode" = "overwrite") -> None:
        # In one request, as the parts of an upload that is killed would stay, unseen and billed.
        put = partial(self._writer.put, key, content, mode=mode, use_multipart=False)
        # obstore does not repeat a conditional write whose connection broke. Ours can be: if it
        # did arrive, the repeat is refused, and that costs at most a version's number.
        if mode != "overwrite":
            with suppress(GenericError):
                put()
                return
        put()

    def create(self, key: str, content: bytes = b"") -> bool:
        """Whether this call made the object. If it was there, it is left as it is."""
        try:
            self.write(key, content, "create")
        except AlreadyExistsError:
            return False
        return True

    def check_writable(self) -> None:
        if self.create(_CLAIM) and self.create(_CLAIM):
            raise ModelFolderError(
                f"The store at {self.address} ignores conditional writes (If-None-Match), so one "
                "trainer could overwrite another's version. Upgrade it, or train into a path."
            )

    def claim_version(self, name: str) -> int:
        """A number that no other run has or will get, even if this one is killed."""
        folders = self._writer.list_with_delimiter(name)["common_prefixes"]
        entries = (folder.rpartition("/")[2] for folder in folders)
        version = 1 + max(map(int, filter(VERSION.fullmatch, entries)), default=0)
        while not self.create(f"{name}/{version}/{_CLAIM}"):
            version += 1
        return version

    def upload_files(self, place: str, draft: Path) -> None:
        for file in draft.iterdir():
            if file.name != MANIFEST:
                self.write(f"{place}/{file.name}", file)

    def pin(self, name: str, wanted: Pin, *, replace: bool) -> None:
        """It never covers fewer versions than before: one of them may still be on its way.

        Unless `replace` is set, a pin that covers enough already is left to stand.
        """
        key = f"{name}/{PIN_FILE}"
        while not self.create(key, f"{wanted}\n".encode()):
            with suppress(PreconditionError, FileNotFoundError):  # it has changed meanwhile
                found, through = self._writer.get(key), 0
                seen = found.meta
                with suppress(ValueError):
                    through = Pin.read(bytes(found.bytes())).through
                if replace or through < wanted.through:
                    pin = Pin(wanted.version, max(through, wanted.through))
                    unchanged: UpdateVersion = {"e_tag": seen["e_tag"]}
                    if seen["version"]:  # which Google's store goes by
                        unchanged["version"] = seen["version"]
                    self.write(key, f"{pin}\n".encode(), unchanged)
                return
