"""Brook+'s types, and the conversions that it makes silently and OpenCL wants spelled out."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from kernelscope.languages.c.tokens import tokenize

RANKS = ("bool", "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float", "double")
CHANNELS = "xyzw"


@dataclass(frozen=True)
class Type:
    """A scalar or vector; or a struct, or a macro of unknown meaning, whose name is then the ``element``."""

    element: str
    width: int = 1
    dimensions: int = 0
    """How many subscripts a local array takes."""

    @property
    def is_number(self) -> bool:
        return self.element in RANKS and not self.dimensions

    @property
    def is_real(self) -> bool:
        return self.element in ("float", "double")

    def __str__(self) -> str:
        return f"{self.element}{self.width}" if self.width > 1 else self.element


BUILT_IN_TYPES = {
    str(Type(element, width)): Type("int" if element == "bool" and width > 1 else element, width)
    for element in RANKS
    for width in (1, 2, 3, 4)
}
INT, FLOAT, UNKNOWN = Type("int"), Type("float"), Type("")


@dataclass(frozen=True)
class Expression:
    """A translated expression. ``gap`` precedes it, and stays outside whatever is wrapped around it."""

    text: str
    type: Type = UNKNOWN
    gap: str = ""
    is_compound: bool = False
    """It needs brackets before an operator is applied to it."""
    is_mask: bool = False
    """A vector comparison, which OpenCL makes -1 where Brook+ makes it 1."""

    @property
    def whole(self) -> str:
        return self.gap + self.text

    @property
    def operand(self) -> str:
        return f"({self.text})" if self.is_compound else self.text

    def again(self) -> "Expression":
        """The expression for a second use, without its line breaks."""
        return replace(self, text=on_one_line(self.text), gap="")


def on_one_line(text: str) -> str:
    return " ".join("".join(token.text if token.is_code else " " for token in tokenize(text)).split())


def common_type(values: Iterable[Expression]) -> Type:
    """The higher rank and the greater width, if all the types are known."""
    types = [value.type for value in values]
    if not types or not all(each.is_number for each in types):
        return UNKNOWN
    return Type(max((each.element for each in types), key=RANKS.index), max(each.width for each in types))


def as_number(value: Expression) -> Expression:
    return Expression(f"(-{value.operand})", value.type, value.gap) if value.is_mask else value


def as_condition(value: Expression) -> Expression:
    """Brook+ tests only the first component of a vector."""
    return convert(replace(value, is_mask=False), Type(value.type.element)) if value.type.width > 1 else value


def convert(value: Expression, wanted: Type) -> Expression:
    """``value`` as a ``wanted``, where OpenCL would not convert it by itself. Missing components become 0."""
    value = as_number(value)
    have = value.type
    if have == wanted or not (have.is_number and wanted.is_number) or have.width == wanted.width == 1:
        return value
    if have.width == 1:
        return Expression(f"({wanted})({value.text})", wanted, value.gap, is_compound=True)
    text, is_compound = value.text, value.is_compound
    if have.width > wanted.width:
        text, is_compound = f"{value.operand}.{CHANNELS[: wanted.width]}", False
    elif have.width < wanted.width:
        text, is_compound = f"({Type(have.element, wanted.width)})({text}{', 0' * (wanted.width - have.width)})", True
    if wanted.width == 1:
        return Expression(text, Type(have.element), value.gap)
    if have.element != wanted.element:
        text, is_compound = f"convert_{wanted}({text})", False
    return Expression(text, wanted, value.gap, is_compound)


def for_operator(value: Expression, result: Type) -> Expression:
    """An operand for an operator that works in ``result``. OpenCL widens a scalar by itself."""
    return value if value.type.width == 1 else convert(value, result)


def cast_to(value: Expression, wanted: Type) -> Expression:
    """As :func:`convert`, but spelled out for scalars too, as overloaded functions need."""
    value = convert(value, wanted)
    if value.type == wanted or not (value.type.is_number and wanted.is_number):
        return value
    return Expression(f"({wanted}){value.operand}", wanted, value.gap, is_compound=True)
