"""A session as a document."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import msgspec

from thinktui.core.model.entries import DECODE_ERRORS, FORMAT_VERSION, Unreadable, decode_line
from thinktui.core.model.errors import SpoolError
from thinktui.core.model.masking import mask_json
from thinktui.core.model.session import Session
from thinktui.core.model.summary import summarise
from thinktui.core.model.text import visible_json
from thinktui.core.storage.reader import shown_lines
from thinktui.sharing import EXPORT_FORMAT
from thinktui.sharing.html_page import html_page
from thinktui.sharing.markdown import markdown
from thinktui.sharing.mermaid import mermaid
from thinktui.view.rows import build_rows


def export(path: str, file_id: str, form: str, *, raw: bool = False) -> str:
    try:
        lines = shown_lines(path)[1]
    except OSError as error:
        raise SpoolError(f"cannot read {path}: {error.strerror}") from error
    # Masking comes first, so that no format can show what it hides.
    records: list[Any] = []
    session = Session()
    for line in lines:
        with suppress(*DECODE_ERRORS):
            record = msgspec.json.decode(line.removeprefix(b"\xef\xbb\xbf"))
            record = record if raw else mask_json(record)
            typed = decode_line(msgspec.json.encode(record))
            if typed and (session.fold(typed) or (isinstance(typed, Unreadable) and typed.newer)):
                records.append(record)
    if form == "json":
        document = {"format": EXPORT_FORMAT, "version": FORMAT_VERSION, "records": records}
        return visible_json(msgspec.json.format(msgspec.json.encode(document)).decode()) + "\n"
    rows = build_rows(file_id, session)
    if form == "mermaid":
        return mermaid(rows)
    summary = summarise(file_id, session, datetime.now(UTC))
    return html_page(summary, rows) if form == "html" else markdown(summary, rows)
