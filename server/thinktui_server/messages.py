"""Parses what arrives on either transport, more forgivingly than the SDK: bad UTF-8 and lone surrogates are mended."""

import json
import re
from contextlib import suppress
from types import NoneType
from typing import Any

import msgspec

from thinktui.core.model.entries import DECODE_ERRORS
from thinktui.core.model.text import map_strings, well_formed

_ID = rb'"id"\s*:\s*(-?\d{1,15}|"[\w .:-]{0,100}")'
_ID_AT_START = re.compile(rb'\s*\{(?:\s*"(?:jsonrpc|method)"\s*:\s*"[^"]*"\s*,)*\s*' + _ID + rb"\s*[,}]")
_ID_AT_END = re.compile(_ID + rb'\s*(?:,\s*"(?:jsonrpc|method)"\s*:\s*"[^"]*"\s*)*\}\s*$')


def parse(data: bytes) -> Any:
    """Raises one of `DECODE_ERRORS` if it is not JSON, or is nested too deeply to parse."""
    message = _decode(data)
    params = message.get("params") if isinstance(message, dict) else None
    if isinstance(params, dict) and not isinstance(arguments := params.get("arguments"), (dict, NoneType)):
        params["arguments"] = _as_object(arguments)
    return message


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


def mended(data: bytes) -> bytes:
    """The same message in a form that the SDK's parser takes, if there is one."""
    with suppress(*DECODE_ERRORS):
        return msgspec.json.encode(parse(data))
    return data


def salvage_id(head: bytes, tail: bytes) -> int | str | None:
    """The id of a request that cannot be parsed, so that its sender is not left waiting."""
    found = _ID_AT_START.match(head[:256]) or _ID_AT_END.search(tail[-256:])
    with suppress(ValueError):
        request_id: int | str | None = json.loads(found[1]) if found else None
        return request_id
    return None
