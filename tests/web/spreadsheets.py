"""A table whose values spreadsheets tend to change, and what LibreOffice shows of a file."""

import csv
import shutil
import subprocess

import pytest

CONTACTS = (
    "code,phone,note,price,share,day\n"
    '00123,+49 30 1234,=1+1,"$1,200.50",12.5%,2025-03-14\n'
    "00456,+33 1 99,<b>é</b> & 1-2,-$3.25,7.25%,2025-12-31\n"
)
SHOWN = [
    ["code", "phone", "note", "price", "share", "day"],
    ["00123", "+49 30 1234", "=1+1", "$1,200.50", "12.50%", "2025-03-14"],
    ["00456", "+33 1 99", "<b>é</b> & 1-2", "-$3.25", "7.25%", "2025-12-31"],
]
# Comma, double quote, UTF-8, US English, text in quotes, and each cell as it is shown.
_AS_SHOWN = "csv:Text - txt - csv (StarCalc):44,34,76,1,,1033,true,false,true"


def in_libreoffice(path, *options):
    """Each cell as it is shown."""
    if not shutil.which("soffice"):
        pytest.skip("needs LibreOffice: put `soffice` on PATH")
    profile = f"-env:UserInstallation={(path.parent / 'profile').as_uri()}"
    folder = path.parent / "shown"
    command = [
        "soffice",
        profile,
        "--headless",
        *options,
        "--convert-to",
        _AS_SHOWN,
        "--outdir",
        folder,
        path,
    ]
    subprocess.run(command, check=True, capture_output=True, timeout=120)
    return list(csv.reader((folder / f"{path.stem}.csv").read_text().splitlines()))
