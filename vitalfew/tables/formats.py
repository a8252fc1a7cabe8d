"""Tells a file's format from its first bytes."""

import gzip
import io
import re
import zlib
from collections.abc import Callable
from typing import BinaryIO

from vitalfew.errors import InputError

READABLE = "CSV, JSON, a workbook or Parquet"
GZIP, ZIP, OLD_OFFICE = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"

_CHUNK = 1 << 20
_UNREADABLE = {
    "a picture": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|BM.{4}\0{4}|RIFF.{4}WEBP"
    rb"|\0.{3}ftyp(hei|avi|mif)",
    "a PDF": rb"%PDF",
    "a JMP data table (.jmp)": rb"\xff\xff\0\0|\0\0\xff\xff",
    "an SPSS file": rb"\$FL[23]@",
    "a Stata file": rb"<stata_dta>",
    "a SAS file": rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}",
    "an R data file": rb"RD[XA][23]\n|X\n\0\0\0",
    "a MATLAB file": rb"MATLAB \d\.\d MAT-file",
    "an HDF5 or NetCDF file": rb"\x89HDF|CDF[\1\2]",
    "a NumPy array or a pickle": rb"\x93NUMPY|\x80[\4\5]\x95",
    "an Arrow or Feather file": rb"ARROW1\0",
    "an SQLite database": rb"SQLite format 3\0",
    "a formatted document (.rtf)": rb"\{\\rtf",
    "a web page or XML": rb"(?i:(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table|svg)[\s>])",
    "compressed, but not once with gzip": rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a"
    rb"|\x1f\x8b|.{257}ustar[\0 ]",
}
# Broken JSON too, so that it is refused as such: after comments, a code fence or `name =`.
_JSON_START = re.compile(
    rb"(?:\s++|(?://|#|```)[^\r\n]*+|/\*.*?\*/)*+(?:[\w .]+=\s*)?"
    rb"""(?:\{\s*(?:["'}/]|\w+\s*:|$)|\[\s*(?:[\[{\]/]|$|[-\d."][^\]]*\]\s*$))""",
    re.DOTALL,
)


def refuse_unreadable(content: bytes) -> None:
    for kind, signature in _UNREADABLE.items():
        if re.match(signature, content[:512], re.DOTALL):
            raise InputError(f"The file is {kind}. Save or export the table as {READABLE}.")


def is_json(text: bytes) -> bool:
    return _JSON_START.match(text, 0, 1 << 16) is not None


def gunzip(packed: BinaryIO, check_size: Callable[[int], None], complaint: str) -> bytes:
    """Checks the size as it grows, since the one that the file states may be false."""
    unpacked = io.BytesIO()
    try:
        with gzip.open(packed) as stream:
            while chunk := stream.read(_CHUNK):
                check_size(unpacked.tell() + len(chunk))
                unpacked.write(chunk)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(complaint) from None
    return unpacked.getvalue()
