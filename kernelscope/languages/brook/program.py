"""What a Brook+ file declares: types, macros and kernels with their parameters."""

from collections import ChainMap
from dataclasses import dataclass, field, replace
from typing import Literal

from kernelscope.languages.brook.cursor import Cursor
from kernelscope.languages.brook.values import BUILT_IN_TYPES, RANKS, UNKNOWN, Type

EXTENTS = ("width", "height", "depth")
QUALIFIERS = ("const", "register", "auto", "shared", "static", "volatile", "inline")
_NOT_COVERED = {
    "iter": "iterator streams (iter) are not covered. Compute the value from instance()",
    "vout": "variable output streams (vout) are not covered. Write a fixed number of outputs",
    "push": "push() to a variable output stream is not covered. Write a fixed number of outputs",
    "fixed": "the fixed-point type is not covered. Use float",
    "shortfixed": "the fixed-point type is not covered. Use float",
}
_STREAM_OPERATORS = {
    f"stream{name}"
    for name in ("Read", "Write", "Swap", "Size", "Domain", "Stencil", "Group", "GatherOp", "ScatterOp", "Merge")
}


@dataclass(frozen=True)
class Parameter:
    """``sizes`` has an entry for each dimension of a gather or scatter array: its size, or "" if left open."""

    name: str
    type: Type
    spelling: str
    form: Literal["value", "stream", "array"]
    direction: Literal["in", "out", "reduce"] = "in"
    sizes: tuple[str, ...] = ()

    @property
    def extents(self) -> tuple[str, ...]:
        """The size of each dimension but the slowest, slowest first: an expression, or an added parameter."""
        names = reversed(EXTENTS[: len(self.sizes) - 1])
        return tuple(size or f"{self.name}_{name}" for size, name in zip(self.sizes[1:], names, strict=False))

    @property
    def added(self) -> tuple[str, ...]:
        """The parameters that stand for the sizes that Brook+'s runtime would have known."""
        return tuple(extent for extent, size in zip(self.extents, self.sizes[1:], strict=True) if not size)[::-1]


@dataclass(frozen=True)
class BrookKernel:
    """A function marked ``kernel`` or ``reduce``."""

    name: str
    line: int
    result: Type
    result_spelling: str
    parameters: tuple[Parameter, ...]
    group_size: tuple[str, ...] = ()

    @property
    def function(self) -> str:
        """The name of the OpenCL function that holds the body."""
        return f"{self.name}_body"

    @property
    def is_entry(self) -> bool:
        """Whether the host could call it. Otherwise it is a sub-kernel only."""
        outputs = (each for each in self.parameters if each.direction != "in")
        return self.result_spelling == "void" and any(
            each.form != "value" or each.direction == "reduce" for each in outputs
        )


@dataclass
class BrookProgram:
    """The names in force at file scope."""

    types: dict[str, Type] = field(default_factory=lambda: dict(BUILT_IN_TYPES))
    fields: dict[str, dict[str, Type]] = field(default_factory=dict)
    constants: dict[str, Type] = field(default_factory=dict)
    kernels: dict[str, BrookKernel] = field(default_factory=dict)
    host_functions: set[str] = field(default_factory=set)
    has_doubles: bool = False

    def scope(self) -> "Scope":
        return ChainMap({}, dict[str, Type | Parameter](self.constants))


Scope = ChainMap[str, Type | Parameter]


def refuse_uncovered(cursor: Cursor) -> None:
    """Stop at a keyword, type or function of Brook that has no translation."""
    word, following = cursor.word.text, cursor.ahead(1)
    is_used = following.text == "(" if word == "push" else following.kind == "name" or following.text == "["
    keyword = word.rstrip("234")
    if keyword in _NOT_COVERED and is_used and (following.text != "[" or word == "vout"):
        raise cursor.refusal(_NOT_COVERED[keyword])
    if word in _STREAM_OPERATORS:
        raise cursor.refusal(f"the stream operator {word} is not covered in a kernel. It belongs in host code")
    if word[:-3] in RANKS and word[-3::2].isdigit() and word[-2] == "x":
        raise cursor.refusal(f"the matrix type {word} is not covered. Use a vector for each row")


def starts_type(cursor: Cursor, program: BrookProgram, distance: int = 0) -> bool:
    text = cursor.ahead(distance).text
    return text in program.types or text in ("unsigned", "signed", "struct", "enum", *QUALIFIERS)


def read_type(cursor: Cursor, program: BrookProgram) -> tuple[Type, str]:
    """Drop the words of a type, and return it with its spelling in OpenCL."""
    refuse_uncovered(cursor)
    cursor.name()
    first = cursor.drop()
    if first in ("struct", "enum"):
        tag = f"{first} {cursor.drop()}"
        return Type("int" if first == "enum" else tag), tag
    sign = first if first in ("unsigned", "signed") else ""
    if sign:
        first = cursor.drop() if cursor.word.text in BUILT_IN_TYPES else "int"
    if first in ("short", "long") and cursor.sees("int"):
        cursor.drop()
    if first not in BUILT_IN_TYPES:
        return program.types.setdefault(first, Type(first)), first
    found = BUILT_IN_TYPES.get(f"u{first}" if sign == "unsigned" else first, BUILT_IN_TYPES[first])
    return found, str(found)


def read_header(cursor: Cursor, program: BrookProgram) -> BrookKernel:
    """Drop all from a kernel's attribute or first word to the bracket that closes its parameters."""
    group_size = _attribute(cursor) if cursor.sees("Attribute") else ()
    result, spelling, line = UNKNOWN, "void", cursor.word.line
    while cursor.ahead(1).text != "(":
        if cursor.sees("kernel", "reduce", "void", *QUALIFIERS):
            cursor.drop()
        else:
            result, spelling = read_type(cursor, program)
    name = cursor.name()
    cursor.drop()
    cursor.drop("(")
    parameters: list[Parameter] = []
    if cursor.sees("void") and cursor.ahead(1).text == ")":
        cursor.drop()
    while not cursor.sees(")"):
        if parameters:
            cursor.drop(",")
        if any(line.lstrip().startswith("#") for line in cursor.word.before.split("\n")[1:]):
            raise cursor.refusal("a preprocessor line among a kernel's parameters is not covered. Move it outside")
        parameters.append(_parameter(cursor, program))
    cursor.drop(")")
    return BrookKernel(name, line, result, spelling, tuple(parameters), group_size)


def _attribute(cursor: Cursor) -> tuple[str, ...]:
    cursor.drop()
    cursor.drop("[")
    if not cursor.sees("GroupSize"):
        raise cursor.refusal(f"the attribute {cursor.word.text} is not covered. Only GroupSize is")
    cursor.drop()
    cursor.drop("(")
    sizes = drop_until(cursor, "]").removesuffix(")").split(",")
    return (*(size.strip() for size in sizes), "1", "1")[:3]


def _parameter(cursor: Cursor, program: BrookProgram) -> Parameter:
    direction: Literal["in", "out", "reduce"] = "in"
    while cursor.sees("out", "reduce", *QUALIFIERS):
        word = cursor.drop()
        direction = "out" if word == "out" else "reduce" if word == "reduce" else direction
    kind, spelling = read_type(cursor, program)
    if cursor.sees("*", "&") or cursor.ahead(1).text == "*" or spelling.rstrip("_") in ("global", "__global", "local"):
        raise cursor.refusal("pointers are not part of Brook+. If this is OpenCL, analyse it as OpenCL")
    parameter = Parameter(cursor.name(), kind, spelling, "value", direction)
    cursor.drop()
    if cursor.sees("<"):
        drop_until(cursor, ">")
        if cursor.sees("["):
            raise cursor.refusal(f"a stream of arrays ({parameter.name}<>[]) is not covered. Use a stream of structs")
        return replace(parameter, form="stream")
    sizes = []
    while cursor.sees("["):
        cursor.drop()
        size = drop_until(cursor, "]")
        sizes.append(size if size.isalnum() or not size else f"({size})")
    if len(sizes) > len(EXTENTS) + 1:
        raise cursor.refusal(f"an array of more than four dimensions ({parameter.name}) is not covered")
    return replace(parameter, form="array", sizes=tuple(sizes)) if sizes else parameter


def drop_until(cursor: Cursor, end: str) -> str:
    """Drop words up to and with ``end``, and return those before it."""
    words = []
    while not cursor.sees(end):
        if cursor.done:
            raise cursor.unexpected(repr(end))
        words.append(cursor.drop())
    cursor.drop()
    return " ".join(words)
