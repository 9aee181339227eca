"""The zip file that every Office document is."""

import io
import zipfile

from mullwork.core.types.errors import Refused
from mullwork.workspace.documents.document import MAX_UNPACKED_BYTES

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
"""How both an encrypted document and one from before Office 2007 begin."""


def opened(data: bytes, name: str) -> io.BytesIO:
    """Python unpacks no more of a member than its stated size, so the sizes can be trusted."""
    if data.startswith(_COMPOUND_FILE):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise Refused(f"{name} is encrypted. Save a copy without its password.")
        raise Refused(f"{name} is in the format of Office 2003. Save it in the current one.")
    size = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist())
    if size > MAX_UNPACKED_BYTES:
        raise Refused(f"{name} unpacks to {size:,} bytes, and the limit is {MAX_UNPACKED_BYTES:,}.")
    return io.BytesIO(data)
