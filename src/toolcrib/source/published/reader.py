"""The one reader of a published catalog, for a query that asks once and a gateway that polls."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from toolcrib.model.catalog import Catalog
from toolcrib.model.errors import ToolcribError
from toolcrib.source.inputs.catalogs import MAX_BYTES, parse_catalog
from toolcrib.source.published.addresses import Address, Fetched, catalog_address
from toolcrib.source.published.chain import CHANGED_HINT, Chain, read_chain, require_name, verify_chain
from toolcrib.source.published.manifest import MANIFEST, SUMS, Manifest, VerificationError, checksum
from toolcrib.source.published.serials import Serials


class Published(NamedTuple):
    catalog: Catalog
    manifest: Manifest | None  # None unless a signature was asked for, and so verified


class CatalogReader:
    """Reads the catalog in a file, in a folder or at a URL, as often as asked. Not for several threads at once.

    With `allowed_signers` it takes only a catalog that one of them signed, that has not expired, and whose serial is
    not below one that it has taken before. `state` is a folder in which to remember that serial.
    """

    def __init__(
        self,
        location: str | os.PathLike[str],
        *,
        allowed_signers: Path | None = None,
        expect_name: str | None = None,
        state: Path | None = None,
    ) -> None:
        self.address = catalog_address(location)
        self._allowed_signers = allowed_signers
        self._expect_name = expect_name
        self._serials = Serials(state)
        self._files: dict[Address, Fetched] = {}
        self._parsed: tuple[bytes, Catalog | ToolcribError] | None = None
        self._taken: tuple[tuple[bytes, Chain | None], Published] | None = None

    def read(self) -> Published:
        """What is published now. Raises ToolcribError if that cannot be read or trusted; a later call tries again.

        While nothing has changed it returns the same object, for a `stat` or a conditional request on each file.
        So whoever keeps that object must watch for its manifest's expiry. A catalog that was only signed again comes
        with the same `Catalog` object.
        """
        content = self._read(self.address, MAX_BYTES)
        chain, path = self._read_chain(self._allowed_signers) if self._allowed_signers is not None else (None, "")
        if self._taken is None or self._taken[0] != (content, chain):
            published = self._verified(content, chain, path) if chain else Published(self._parse(content), None)
            self._taken = (content, chain), published
        return self._taken[1]

    def _read(self, address: Address, limit: int) -> bytes:
        self._files[address] = address.fetch(limit, self._files.get(address))
        return self._files[address].content

    def _read_chain(self, allowed_signers: Path) -> tuple[Chain, str]:
        """The chain, and the catalog's path in it. A team's view lies two folders below its manifest."""
        parts = self.address.parts
        try:
            return read_chain(self.address.beside(MANIFEST), allowed_signers, self._read), parts[-1]
        except VerificationError:
            if parts[-3:-2] == ("teams",):
                with suppress(VerificationError):
                    root = self.address.beside(f"../../{MANIFEST}")
                    return read_chain(root, allowed_signers, self._read), "/".join(parts[-3:])
            raise

    def _verified(self, content: bytes, chain: Chain, path: str) -> Published:
        verified = verify_chain(chain)
        require_name(verified.manifest.name, self._expect_name, chain.root)
        if path not in verified.sums:
            raise VerificationError(f"{self.address} is not among the signed files in {SUMS}", "check the address")
        if checksum(content) != verified.sums[path]:
            raise VerificationError(f"{self.address} is not the file that was signed", CHANGED_HINT)
        catalog = self._parse(content)
        require_name(catalog.name, verified.manifest.name, self.address)
        self._serials.admit(verified.manifest, chain.manifest)
        return Published(catalog, verified.manifest)

    def _parse(self, content: bytes) -> Catalog:
        """A fault is remembered too, so that polling a large broken catalog stays cheap."""
        if self._parsed is None or self._parsed[0] != content:
            try:
                self._parsed = content, parse_catalog(content, str(self.address))
            except ToolcribError as error:
                self._parsed = content, ToolcribError(error.message, error.hint)
        outcome = self._parsed[1]
        if isinstance(outcome, ToolcribError):
            raise outcome.with_traceback(None)
        require_name(outcome.name, self._expect_name, self.address)
        return outcome


def read_catalog(location: str | os.PathLike[str], allowed_signers: Path | None = None) -> Catalog:
    """The catalog in a file, in a folder or at a URL; `-` is standard input."""
    return CatalogReader(location, allowed_signers=allowed_signers).read().catalog
