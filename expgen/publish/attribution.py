"""What only the author can say: the licence, the address and who made the dataset."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches

from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression

from expgen.errors import OptionError

# The Hugging Face Hub's identifiers, less those that were written for one model.
_HUB_LICENCES = """
    afl-3.0 agpl-3.0 apache-2.0 artistic-2.0 bsd bsd-2-clause bsd-3-clause bsd-3-clause-clear bsl-1.0 c-uda cc cc0-1.0
    cc-by-2.0 cc-by-2.5 cc-by-3.0 cc-by-4.0 cc-by-nc-2.0 cc-by-nc-3.0 cc-by-nc-4.0 cc-by-nc-nd-3.0 cc-by-nc-nd-4.0
    cc-by-nc-sa-2.0 cc-by-nc-sa-3.0 cc-by-nc-sa-4.0 cc-by-nd-4.0 cc-by-sa-3.0 cc-by-sa-4.0 cdla-permissive-1.0
    cdla-permissive-2.0 cdla-sharing-1.0 ecl-2.0 epl-1.0 epl-2.0 etalab-2.0 eupl-1.1 eupl-1.2 gfdl gpl gpl-2.0 gpl-3.0
    isc lgpl lgpl-2.1 lgpl-3.0 lgpl-lr lppl-1.3c mit mpl-2.0 ms-pl ncsa odbl odc-by ofl-1.1 openrail openrail++ osl-3.0
    other pddl postgresql unknown unlicense wtfpl zlib
"""
_UNVERSIONED = ("c-uda", "odbl", "odc-by", "pddl")  # SPDX adds their only version to the name


@dataclass(frozen=True)
class Attribution:
    licence: str | None = None
    licence_url: str | None = None
    url: str | None = None
    creators: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.licence is not None and not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9.+-]*", self.licence):
            raise OptionError(f"--license takes an identifier such as cc-by-4.0 or mit, not {self.licence!r}")
        for option, address in (("--url", self.url), ("--license-url", self.licence_url)):
            if address is not None and not re.fullmatch(r"https?://\S+", address):
                raise OptionError(f"{option} takes an address that starts with https://, not {address!r}")
        if not all(name.strip() for name in self.creators):
            raise OptionError("--creator takes a name")

    @property
    def licence_address(self) -> str | None:
        """By default its page at SPDX."""
        if self.licence and not self.licence_url:
            with suppress(InvalidLicenseExpression):
                name = canonicalize_license_expression(self.licence + "-1.0" * (self.licence.lower() in _UNVERSIONED))
                return None if name.startswith("LicenseRef") else f"https://spdx.org/licenses/{name}.html"
        return self.licence_url

    def warnings(self) -> Iterator[str]:
        listed = _HUB_LICENCES.split()
        if self.licence is None:
            yield "no licence is named, so others may not reuse the data: give --license, such as cc-by-4.0"
        elif (name := self.licence.lower()) not in listed:
            versions = [known for known in reversed(listed) if _family(known) == _family(name)]
            nearest = [*get_close_matches(name, versions, 1, 0), *get_close_matches(name, listed, 1), "other"][0]
            yield f"the Hugging Face Hub does not list {self.licence}: the nearest licence that it does is {nearest}"
        needed = {
            "url (--url)": self.url,
            "creator (--creator)": self.creators,
            f"license ({'--license-url' if self.licence else '--license'})": self.licence_address,
        }
        if missing := [field for field, value in needed.items() if not value]:
            yield f"croissant.json lacks what Croissant 1.0 requires: {', '.join(missing)}"


def _family(licence: str) -> str:
    return re.sub(r"-?v?\d.*", "", licence)
