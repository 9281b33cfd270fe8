"""The spool's own records in one JSON document, which `import` reads back."""

from collections.abc import Iterator

import msgspec

from thinktui.core.model.text import visible_json
from thinktui.sharing.document import Document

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
