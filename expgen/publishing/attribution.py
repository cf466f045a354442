"""What only the author can say: the licence, the address and who made the dataset."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression

from expgen.support.errors import OptionError

# The identifiers that the Hugging Face Hub takes. Its client @huggingface/hub lists only the older ones.
_HUB_LICENCES = Path(__file__).with_name("hub_licences.tsv").read_text().split()
_UNVERSIONED = ("c-uda", "odbl", "odc-by", "pddl")  # SPDX adds their only version to the name


@dataclass(frozen=True)
class Attribution:
    licence: str | None = None
    licence_url: str | None = None
    url: str | None = None
    creators: Sequence[str] = ()
    licence_name: str | None = None

    def __post_init__(self) -> None:
        if self.licence is not None and not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9.+-]*", self.licence):
            raise OptionError(f"--license takes an identifier such as cc-by-4.0 or mit, not {self.licence!r}")
        if self.licence_name is not None and (
            self.licence != "other" or not re.fullmatch(r"[a-z0-9.-]+", self.licence_name)
        ):
            raise OptionError(
                "--license-name goes with --license other, and takes small letters, digits, dots and dashes"
            )
        for option, address in (("--url", self.url), ("--license-url", self.licence_url)):
            if address is not None and not re.fullmatch(r"https?://\S+", address):
                raise OptionError(f"{option} takes an address that starts with https://, not {address!r}")
        if not all(name.strip() for name in self.creators):
            raise OptionError("--creator takes a name")

    @property
    def _spdx_name(self) -> str | None:
        licence = self.licence or ""
        with suppress(InvalidLicenseExpression):
            name = canonicalize_license_expression(f"{licence}-1.0" if licence.lower() in _UNVERSIONED else licence)
            return None if name.startswith("LicenseRef") else str(name)
        return None

    @property
    def licence_address(self) -> str | None:
        """The address of the licence's text, which by default is its page at SPDX."""
        return self.licence_url or (self._spdx_name and f"https://spdx.org/licenses/{self._spdx_name}.html")

    @property
    def card_fields(self) -> dict[str, Any]:
        """The card's fields for the licence. The Hub wants a name and a link for a licence that it does not list."""
        licence = (self.licence or "unknown").lower()
        if licence != "other" and licence in _HUB_LICENCES:
            return {"license": licence}
        name = (self.licence_name or "custom") if licence == "other" else licence.replace("+", "-or-later")
        return {"license": "other", "license_name": name, "license_link": self.licence_address}

    def warnings(self) -> Iterator[str]:
        if self.licence is None:
            yield "no licence is named, so others may not reuse the data: give --license, such as cc-by-4.0"
        elif self.licence.lower() not in _HUB_LICENCES:
            lists = "SPDX's list but not on the Hub's" if self._spdx_name else "neither the Hub's list nor SPDX's"
            yield f"the licence {self.licence} is on {lists}, so the card gives it as 'other' with that name"
        needed = {
            "url (--url)": self.url,
            "creator (--creator)": self.creators,
            f"license ({'--license-url' if self.licence else '--license'})": self.licence_address,
        }
        if missing := [field for field, value in needed.items() if not value]:
            yield f"croissant.json lacks what Croissant 1.0 requires: {', '.join(missing)}"
