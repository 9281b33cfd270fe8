"""Parses what arrives on either transport, more forgivingly than the SDK: bad UTF-8 and lone surrogates are mended."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from types import NoneType
from typing import Any

import msgspec

from thinktui.core.model.entries import DECODE_ERRORS
from thinktui.core.model.text import map_strings, well_formed

BATCH_VERSION = "2025-03-26"
_MAX_BATCH = 1000
_ID = rb'"id"\s*:\s*(-?\d{1,15}|"[\w .:-]{0,100}")'
_ID_AT_START = re.compile(rb'\s*\{(?:\s*"(?:jsonrpc|method)"\s*:\s*"[^"]*"\s*,)*\s*' + _ID + rb"\s*[,}]")
_ID_AT_END = re.compile(_ID + rb'\s*(?:,\s*"(?:jsonrpc|method)"\s*:\s*"[^"]*"\s*)*\}\s*$')


def parse(data: bytes) -> Any:
    """Raises one of `DECODE_ERRORS` if it is not JSON, or is nested too deeply to parse."""
    parsed = _decode(data)
    for message in parsed[:_MAX_BATCH] if isinstance(parsed, list) else (parsed,):
        params = message.get("params") if isinstance(message, dict) else None
        if isinstance(params, dict) and not isinstance(arguments := params.get("arguments"), (dict, NoneType)):
            params["arguments"] = _as_object(arguments)
    return parsed


def _as_object(arguments: Any) -> dict[str, Any]:
    """Arguments sent as a JSON string are unwrapped. Anything else is left for the tool to refuse, in its own words."""
    with suppress(*DECODE_ERRORS):
        if isinstance(arguments, str) and isinstance(unwrapped := _decode(arguments.encode()), dict):
            return unwrapped
    return {"arguments": arguments}


def _decode(data: bytes) -> Any:
    try:
        return msgspec.json.decode(data)
    except DECODE_ERRORS:
        return map_strings(json.loads(data.decode("utf-8-sig", "replace"), strict=False), well_formed)


def encode(message: Any) -> bytes:
    """A parsed message, for the SDK's parser. Unlike msgspec, this keeps NaN, so both transports judge it alike."""
    return json.dumps(message, ensure_ascii=False).encode()


def error_reply(code: int, reason: str, request_id: int | str | None = None) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": reason}}


def takes_batches(initialize: Mapping[str, Any]) -> bool:
    """Whether this request agrees on the one revision that has batches."""
    params = initialize.get("params")
    return isinstance(params, dict) and params.get("protocolVersion") == BATCH_VERSION


def batch_problem(batch: list[Any], *, agreed: bool) -> str | None:
    if not agreed:
        return f"A message is one JSON object; batches belong to revision {BATCH_VERSION} alone."
    if not 0 < len(batch) <= _MAX_BATCH:
        return f"A batch takes 1 to {_MAX_BATCH} messages; got {len(batch)}."
    return None


def salvage_id(head: bytes, tail: bytes) -> int | str | None:
    """The id of a request that cannot be parsed, so that its sender is not left waiting."""
    found = _ID_AT_START.match(head[:256]) or _ID_AT_END.search(tail[-256:])
    with suppress(ValueError):
        request_id: int | str | None = json.loads(found[1]) if found else None
        return request_id
    return None
