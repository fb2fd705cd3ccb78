"""Many JSON values as one compressed text, which ``static/archive.js`` reads.

The listings of a sweep are alike, but further apart than deflate looks back. LZMA packs them five times as tightly.
"""

import base64
import lzma
from typing import Any

import msgspec

# archive.js has the same lc, lp and pb.
_FILTER = {"id": lzma.FILTER_LZMA1, "preset": 2, "dict_size": 1 << 22, "lc": 3, "lp": 0, "pb": 0}
_USUAL_RATIO = 6  # for a value that resembles none before it


def encoded(value: object) -> bytes:
    return msgspec.json.encode(value, enc_hook=str)


class Packer:
    """A reader unpacks only as far as the value that it wants, so what is wanted first should be added first."""

    def __init__(self) -> None:
        self._compressor = lzma.LZMACompressor(lzma.FORMAT_RAW, filters=[_FILTER])
        self._packed = bytearray()
        self._offsets = [0]

    def add(self, value: bytes) -> int:
        """Returns its number."""
        self._packed += self._compressor.compress(value)
        self._offsets.append(self._offsets[-1] + len(value))
        return len(self._offsets) - 2

    def size_with(self, length: int) -> int:
        """About how many characters the text would have with so many more bytes of JSON."""
        return 4 * (len(self._packed) + length // _USUAL_RATIO) // 3

    def finish(self) -> dict[str, Any]:
        return {"text": base64.b64encode(self._packed + self._compressor.flush()).decode(), "offsets": self._offsets}
