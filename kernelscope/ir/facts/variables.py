"""The private variables that the optimiser left in memory, and where each is used. Runs in a worker."""

from collections.abc import Iterator

from kernelscope.ir.capi import Ref, llvm
from kernelscope.ir.facts.locations import Locations, instructions_in
from kernelscope.ir.facts.slicing import opcode_of
from kernelscope.ir.module import Module, address_space, callee_name, name_of, operands, users
from kernelscope.records.facts import Variable

NAME_FLAGS = ("-fno-discard-value-names",)
"""What makes clang name a variable's memory after it."""

DERIVED = ("getelementptr", "addrspacecast", "bitcast", "freeze", "phi", "select")
"""The operations that make one pointer into an object from another."""

_STRUCT_KIND, _ARRAY_KIND = 10, 11


def variables_of(module: Module, kernel: Ref, locations: Locations) -> tuple[Variable, ...]:
    """Of a kernel whose calls are all inlined, which gathers their variables in its first block."""
    allocations = filter(llvm.IsAAllocaInst, instructions_in(llvm.GetEntryBasicBlock(kernel)))
    return tuple(_variable(module, each, locations) for each in allocations)


def roots_of(pointer: Ref) -> Iterator[Ref]:
    """The arguments, variables or other values that a pointer is derived from."""
    pending, seen = [pointer], {pointer}
    while pending:
        if opcode_of(value := pending.pop()) not in DERIVED:
            yield value
            continue
        for each in reversed(operands(value)):
            if address_space(each) is not None and each not in seen:
                seen.add(each)
                pending.append(each)


def roots_behind_integer(pointer: Ref) -> Iterator[Ref]:
    """The same for a pointer made of a shifted or masked address, as for TeraScale's atomics and byte stores."""
    if opcode_of(pointer) == "inttoptr":
        value = llvm.GetOperand(pointer, 0)
        while opcode_of(value) in ("lshr", "and"):
            value = llvm.GetOperand(value, 0)
        if opcode_of(value) == "ptrtoint":
            yield from roots_of(llvm.GetOperand(value, 0))


def reads_launch(pointer: Ref) -> bool:
    """Whether it points into the driver's table of the launch's arguments and sizes."""
    return callee_name(next(roots_of(pointer), pointer)).startswith("llvm.")


def _variable(module: Module, allocation: Ref, locations: Locations) -> Variable:
    declared, uses = [], []
    for user in _accesses(allocation):
        if frames := locations.frames(user):
            if (callee := callee_name(user)).startswith("llvm.lifetime.start"):
                declared.append(frames)
            elif not callee.startswith("llvm.lifetime."):
                uses.append(frames)
    kind = llvm.GetAllocatedType(allocation)
    return Variable(
        name_of(allocation).partition(".")[0],  # inlining and splitting add suffixes
        module.size_of(kind),
        {_ARRAY_KIND: "array", _STRUCT_KIND: "struct"}.get(llvm.GetTypeKind(kind), "variable"),
        declared[0] if declared else (),
        tuple(dict.fromkeys(uses)),
        is_part=".sroa." in name_of(allocation),
    )


def _accesses(allocation: Ref) -> Iterator[Ref]:
    pending, seen = [allocation], {allocation}
    while pending:
        for user in users(pending.pop()):
            if user not in seen:
                seen.add(user)
                if (op := opcode_of(user)) in DERIVED:
                    pending.append(user)
                elif op in ("load", "store", "call"):
                    yield user
