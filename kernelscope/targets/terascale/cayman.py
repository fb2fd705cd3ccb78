"""Make LLVM's Cayman assembly say what the machine code does.

LLVM prints a store of two words just as it prints one of four, and only the encoding tells them apart. A
compare-and-exchange is printed as the typed store that ``passes.cayman_compare_exchange`` left in its place.
"""

import re

COMPARE_EXCHANGE_RAT = 12
"""No such RAT exists."""

_EXCHANGE = re.compile(rf"STORE_TYPED RAT\({COMPARE_EXCHANGE_RAT}\) (T\d+)\S*, (T\d+).*")
_WIDE_STORE = re.compile(r"(STORE_DWORD T\d+)(, .*; encoding: \[(?:0x..,){5}0x(.))")  # the last digit is its mask
_ENCODING = re.compile(r" *; encoding: \[[\w,]*\]$|\n *;   fixup .*", re.MULTILINE)


def printing_flags(cpu: str) -> list[str]:
    """The flags with which llc prints what :func:`clarify` needs."""
    return ["-show-mc-encoding"] if cpu == "cayman" else []


def clarify(assembly: str) -> str:
    if "; encoding: [" not in assembly:
        return assembly
    assembly = _ENCODING.sub("", _WIDE_STORE.sub(_with_channels, assembly))
    return _EXCHANGE.sub(r"ATOMIC_CMPXCHG_INT \1, \2.X", assembly)


def _with_channels(store: re.Match[str]) -> str:
    channels = "".join(channel for bit, channel in enumerate("XYZW") if int(store[3], 16) >> bit & 1)
    return f"{store[1]}.{channels}{store[2]}"
