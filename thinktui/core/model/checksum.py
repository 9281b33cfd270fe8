"""Tells texts apart, and is no secret. hashlib would take a quarter of a hook's time to import."""

import zlib


def checksum(text: str | bytes) -> str:
    data = text.encode(errors="replace") if isinstance(text, str) else text
    return f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}"
