"""The formats that a session can be exported in. A new one is a row in `FORMATS`, and its function."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from thinktui.core.files import create_beside
from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.text import visible_json
from thinktui.sharing.document import Document
from thinktui.sharing.html_page import html_page
from thinktui.sharing.markdown import markdown
from thinktui.sharing.mermaid import mermaid

EXPORT_FORMAT = "thinktui-export"
# Of the wrapper alone. Each record has its own version, so an older release imports the thoughts and keeps the rest.
EXPORT_VERSION = 1


def json_export(document: Document) -> Iterator[str]:
    yield f'{{\n  "format": "{EXPORT_FORMAT}",\n  "version": {EXPORT_VERSION},\n  "records": ['
    previous = ""
    for line in document.lines():
        if previous:
            yield f"{previous},"
        previous = "    " + msgspec.json.format(visible_json(line.decode())).replace("\n", "\n    ")
    yield f"{previous}\n  ]\n}}"


class Format(NamedTuple):
    ending: str
    key: str
    """Chooses it in the monitor."""
    description: str
    write: Callable[[Document], Iterable[str]]
    """Gives the text in pieces, each of which is followed by a line break."""


FORMATS = {
    "md": Format(".md", "m", "Markdown", markdown),
    "html": Format(".html", "h", "HTML, one offline page with the tree", html_page),
    "json": Format(".json", "j", "JSON, which thinktui import reads", json_export),
    "mermaid": Format(".mmd", "d", "Mermaid diagram", mermaid),
}


def write_file(document: Document, form: str, path: Path) -> None:
    with open(path, "w", encoding="utf-8", errors="replace", newline="") as file:
        file.writelines(f"{piece}\n" for piece in FORMATS[form].write(document))


def write_into_folder(document: Document, form: str, folder: Path) -> Path:
    """Writes a new file that is named after the title, and never over another. Returns its path."""
    path = folder / (document.file_stem + FORMATS[form].ending)
    try:
        path = create_beside(path, b"")
        write_file(document, form, path)
    except OSError as error:
        raise ThinktuiError(f"cannot write {path}: {error.strerror}") from error
    return path
