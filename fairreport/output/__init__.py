"""The one way to write files. `Folder` writes a set of them, and `File` one, which may be standard output."""

from fairreport.output.file import File
from fairreport.output.folder import Folder
from fairreport.output.manifest import Owner, Written, digest_of

__all__ = ["File", "Folder", "Owner", "Written", "digest_of"]
