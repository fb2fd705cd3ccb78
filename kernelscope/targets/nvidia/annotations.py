"""Read which instructions ptxas has marked as spills and reloads, in a cubin's ``.nv.info`` section."""

import re
import struct

_SIZED, _ANNOTATIONS, _SPILL_OR_RELOAD = 4, 0x55, 1
_HEX_LINE = re.compile(r"^0x[\da-f]+ ((?:[\da-f]{2,8} ){1,4})", re.MULTILINE)


def spill_addresses(dump: str) -> frozenset[int]:
    """``dump`` is the section as ``llvm-readelf -x`` prints it: records of a format, a tag and a size or value."""
    data, position = bytes.fromhex("".join(_HEX_LINE.findall(dump))), 0
    addresses: set[int] = set()
    while position + 4 <= len(data):
        form, tag, size = struct.unpack_from("<BBH", data, position)
        body = data[position + 4 : position + 4 + size] if form == _SIZED else b""
        if tag == _ANNOTATIONS and len(body) % 8 == 0:
            addresses |= {address for kind, address in struct.iter_unpack("<II", body) if kind == _SPILL_OR_RELOAD}
        position += 4 + len(body)
    return frozenset(addresses)
