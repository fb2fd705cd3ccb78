"""Spell symbols in ASCII. OpenCL C allows other letters in a name; PTX does not, and AMD's assembly must quote them."""

from kernelscope.ir.capi import llvm
from kernelscope.ir.module import Module, name_of


def symbol_for(name: str) -> str:
    """``gr_u00f6_u00dfe`` for ``größe``; an ASCII name as it is."""
    return "".join(letter if letter.isascii() else f"_u{ord(letter):04x}" for letter in name)


def spell_in_ascii(module: Module) -> None:
    for value in module.functions() + module.globals():
        if not (name := name_of(value)).isascii():
            symbol = symbol_for(name).encode()
            llvm.SetValueName2(value, symbol, len(symbol))
