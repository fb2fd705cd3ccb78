"""Brook+'s standard library, in OpenCL's terms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from kernelscope.languages.brook.values import (
    CHANNELS,
    FLOAT,
    INT,
    UNKNOWN,
    Expression,
    Type,
    cast_to,
    common_type,
    convert,
)

POSITION = "get_global_id(0), get_global_id(1), get_global_id(2), 0"
NULLARY = {
    "instance": Expression(f"((int4)({POSITION}))", Type("int", 4)),
    "instanceInGroup": Expression(f"((int4)({POSITION.replace('global', 'local')}))", Type("int", 4)),
    "syncGroup": Expression("barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)"),
}
INDEXOF = Expression(f"convert_float4((int4)({POSITION}))", Type("float", 4))
_QUERIES = {INDEXOF.text: "global", NULLARY["instance"].text: "global", NULLARY["instanceInGroup"].text: "local"}


@dataclass(frozen=True)
class _Function:
    """``form`` has the arguments as ``{all}``, the first once more as ``{again}``, and their type as ``{type}``."""

    form: str
    integer_form: str | None = None
    result: str = "same"


_SAME_NAME = (
    "acos asin atan atan2 ceil cos cosh cross degrees exp exp2 fabs floor fmod log log10 log2 normalize pow radians "
    "rsqrt sin sinh smoothstep sqrt step tan tanh trunc native_cos native_exp native_log native_sin native_sqrt"
)
_FUNCTIONS = {
    **{name: _Function(f"{name}({{all}})") for name in _SAME_NAME.split()},
    **{name: _Function(f"{name}({{all}})", f"{name}({{all}})") for name in ("min", "max", "clamp")},
    **{name: _Function(f"{name}({{all}})", result="scalar") for name in ("dot", "length", "distance")},
    **{name: _Function(f"{name}({{all}})", result="test") for name in ("isfinite", "isinf", "isnan")},
    "abs": _Function("fabs({all})", "convert_{type}(abs({all}))"),
    "sign": _Function("sign({all})", "clamp({all}, ({type})(-1), ({type})(1))"),
    "frac": _Function("(({all}) - floor({again}))"),
    "lerp": _Function("mix({all})"),
    "round": _Function("floor(({all}) + 0.5f)"),
    "saturate": _Function("clamp({all}, ({type})(0), ({type})(1))"),
}


def call_library(name: str, arguments: Sequence[Expression], tail: str) -> Expression | None:
    """None if ``name`` is not in the library. ``tail`` stood before the closing bracket."""
    if name in ("any", "all") and len(arguments) == 1:
        tested = arguments[0]
        return Expression(f"{name if tested.type.width > 1 else ''}({tested.gap}{tested.operand} != 0{tail})", INT)
    function = _FUNCTIONS.get(name)
    if function is None or not arguments:
        return None
    kind, form = common_type(arguments), function.form
    if kind.is_number and not kind.is_real:
        if function.integer_form:
            form = function.integer_form
        else:
            kind = replace(kind, element="float")
    converted = [cast_to(argument, kind) for argument in arguments]
    text = form.format(
        all=",".join(argument.whole for argument in converted) + tail,
        again=converted[0].again().text,
        type=kind if kind.is_number else FLOAT,
    )
    if function.result == "same" or not kind.is_number:
        return Expression(text, kind if function.result == "same" else UNKNOWN)
    if function.result == "scalar":
        return Expression(text, Type(kind.element))
    return Expression(text, mask_type(kind), is_mask=kind.width > 1)


def position_part(value: Expression, picks: str) -> str | None:
    """``instance().x`` and its like, written so that a reader of the translation can follow them."""
    scope = _QUERIES.get(value.text)
    if scope is None or "w" in picks:
        return None
    parts = ", ".join(f"(int)get_{scope}_id({CHANNELS.index(pick)})" for pick in picks)
    picked = Type(value.type.element, len(picks))
    return parts if picked == INT else f"({picked})({parts})"


def mask_type(compared: Type) -> Type:
    """What OpenCL gives for a comparison: for vectors, signed integers as wide as the elements."""
    if compared.width == 1:
        return INT
    return Type({"float": "int", "double": "long"}.get(compared.element, compared.element.lstrip("u")), compared.width)


def construct(spelling: str, kind: Type, arguments: Sequence[Expression], tail: str) -> Expression:
    """``float4(a, b, c, d)``, in which a part may be a vector of any element."""
    parts = [convert(part, Type(kind.element, part.type.width)) for part in arguments]
    return Expression(f"({spelling})({','.join(part.whole for part in parts)}{tail})", kind, is_compound=True)
