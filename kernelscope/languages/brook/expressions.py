"""Translate expressions, working out their types on the way."""

from collections.abc import Sequence
from dataclasses import replace

from kernelscope.languages.brook import library
from kernelscope.languages.brook.cursor import Cursor
from kernelscope.languages.brook.program import (
    BrookKernel,
    BrookProgram,
    Parameter,
    Scope,
    read_type,
    refuse_uncovered,
    starts_type,
)
from kernelscope.languages.brook.values import (
    CHANNELS,
    FLOAT,
    INT,
    UNKNOWN,
    Expression,
    Type,
    as_condition,
    as_number,
    common_type,
    convert,
    for_operator,
)

_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators.split()}
_TESTS = ("==", "!=", "<", ">", "<=", ">=")
_ASSIGNMENTS = ("=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=")
_COLOURS = str.maketrans("rgba", CHANNELS)


class Expressions:
    """A recursive-descent parser whose result is OpenCL text."""

    def __init__(self, cursor: Cursor, program: BrookProgram, scope: Scope) -> None:
        self.cursor = cursor
        self.program = program
        self.scope = scope

    def expression(self) -> Expression:
        value = self.assignment()
        while self.cursor.sees(","):
            comma, last = self.cursor.take(), self.assignment()
            value = replace(last, text=value.text + comma + last.whole, gap=value.gap, is_compound=True)
        return value

    def assignment(self) -> Expression:
        left = self._choice()
        if not self.cursor.sees(*_ASSIGNMENTS):
            return left
        operator = self.cursor.take()
        right = convert(self.assignment(), left.type)
        return Expression(left.text + operator + right.whole, left.type, left.gap, is_compound=True)

    def _choice(self) -> Expression:
        test = self._binary(0)
        if not self.cursor.sees("?"):
            return test
        question, yes, colon, no = self.cursor.take(), self.expression(), self.cursor.take(":"), self.assignment()
        kind = common_type((yes, no))
        if test.type.width > 1 and kind.is_number:
            # Brook+ chooses for each component. So does OpenCL, by a mask as wide as the elements.
            kind = replace(kind, width=max(kind.width, test.type.width))
            mask = (
                test if test.is_mask else Expression(f"({test.operand} != 0)", library.mask_type(test.type), test.gap)
            )
            test = convert(replace(mask, is_mask=False), library.mask_type(kind))
        else:
            test = as_condition(test)
        text = test.text + question + convert(yes, kind).whole + colon + convert(no, kind).whole
        return Expression(
            text, kind if kind.is_number else yes.type if yes.type == no.type else UNKNOWN, test.gap, True
        )

    def _binary(self, lowest: int) -> Expression:
        left = self._unary()
        while (level := _PRECEDENCE.get(self.cursor.word.text, -1)) >= lowest:
            symbol, operator = self.cursor.word.text, self.cursor.take()
            right = self._binary(level + 1)
            if symbol not in ("&&", "||"):
                left, right = as_number(left), as_number(right)
            kind = common_type((left, right))
            if kind.width == 1 and kind.is_number:
                kind = common_type((left, right, Expression("", INT)))
            left, right = for_operator(left, kind), for_operator(right, kind)
            if symbol == "%" and kind.is_real:
                remainder = library.call_library("fmod", [replace(left, gap=""), right], operator[:-1])
                left = replace(remainder or left, gap=left.gap)
                continue
            is_test = symbol in (*_TESTS, "&&", "||")
            result = library.mask_type(kind) if is_test and kind.is_number else kind
            left = Expression(left.text + operator + right.whole, result, left.gap, True, is_test and kind.width > 1)
        return left

    def _unary(self) -> Expression:
        cursor = self.cursor
        gap = cursor.gap()
        if cursor.sees("&", "*"):
            raise cursor.refusal("pointers are not part of Brook+. Use an out parameter or a gather array")
        if cursor.sees("-", "+", "~", "++", "--"):
            operator, inner = cursor.take(), as_number(self._unary())
            return Expression(operator + inner.whole, inner.type, gap, is_compound=True)
        if cursor.sees("!"):
            operator, inner = cursor.take(), self._unary()
            return Expression(operator + inner.whole, library.mask_type(inner.type), gap, True, inner.type.width > 1)
        if cursor.sees("(") and self._is_cast():
            cursor.drop()
            kind, spelling = read_type(cursor, self.program)
            cursor.drop(")")
            inner = self._unary()
            if kind.is_number and inner.type.is_number and inner.type.width > 1:
                inner = convert(inner, kind)
                if kind.width > 1:
                    return replace(inner, gap=gap + inner.gap)
            return Expression(f"({spelling}){inner.whole}", kind, gap, is_compound=True)
        value = self._suffixes(self._primary())
        return replace(value, gap=gap + value.gap)

    def _is_cast(self) -> bool:
        is_type = starts_type(self.cursor, self.program, 1) and self.cursor.ahead(1).text not in self.scope
        return (
            is_type
            and ")" in (self.cursor.ahead(2).text, self.cursor.ahead(3).text)
            and self.cursor.ahead(2).text != "("
        )

    def _primary(self) -> Expression:
        cursor, word = self.cursor, self.cursor.word
        if word.kind == "number":
            return self._number(cursor.take())
        if word.kind == "literal":
            return Expression(cursor.take(), INT if word.text.startswith("'") else UNKNOWN)
        if word.text == "(":
            opening, inner = cursor.take(), self.expression()
            return Expression(opening + inner.whole + cursor.take(")"), inner.type, is_mask=inner.is_mask)
        if word.kind != "name":
            raise cursor.unexpected("an expression")
        if word.text not in self.scope:
            refuse_uncovered(cursor)
        if word.text == "indexof":
            return self._indexof()
        if word.text not in self.scope and starts_type(cursor, self.program):
            kind, spelling = read_type(cursor, self.program)
            return library.construct(spelling, kind, *self._arguments())
        if cursor.ahead(1).text == "(":
            return self._call()
        return self._variable()

    def _number(self, text: str) -> Expression:
        digits = text.lower()
        if digits.startswith("0x") or not set(digits) & set(".ef"):
            return Expression(text, Type("uint") if "u" in digits else INT)
        if digits.endswith("f"):
            return Expression(text if set(digits) & set(".e") else f"{text[:-1]}.0f", FLOAT)
        return Expression(text, Type("double")) if self.program.has_doubles else Expression(f"{text}f", FLOAT)

    def _indexof(self) -> Expression:
        """Every stream has the shape of the output, so all have the same position."""
        self.cursor.drop()
        brackets = 0
        while self.cursor.sees("("):
            brackets += 1
            self.cursor.drop()
        name = self.cursor.name()
        if not isinstance(self.scope.get(name), Parameter):
            raise self.cursor.refusal(f"indexof needs a stream, and {name} is none")
        self.cursor.drop()
        for _ in range(brackets):
            self.cursor.drop(")")
        return library.INDEXOF

    def _variable(self) -> Expression:
        name = self.cursor.take()
        found = self.scope.get(name, INT if name in ("true", "false") else UNKNOWN)
        if isinstance(found, Type):
            return Expression(name, found)
        if found.form == "array":
            return self._element(found) if self.cursor.sees("[") else Expression(name)
        return Expression(name if found.direction == "in" else f"(*{name})", found.type)

    def _element(self, array: Parameter) -> Expression:
        """``a[y][x]``, or ``a[position]`` with a vector whose x is the fastest dimension. Floats are truncated."""
        count = len(array.sizes)
        indices: list[Expression] = []
        while self.cursor.sees("[") and len(indices) < count:
            self.cursor.drop()
            index = self.expression()
            self.cursor.drop("]")
            if not indices and count > 1 and not self.cursor.sees("["):
                if index.type.is_number and index.type.width < count:
                    raise self.cursor.refusal(f"{array.name} has {count} dimensions, and its index has fewer")
                copies = [index, *[index.again()] * (count - 1)]
                picks = zip(copies, reversed(CHANNELS[:count]), strict=True)
                indices = [
                    Expression(f"{each.operand}.{pick}", Type(index.type.element), each.gap) for each, pick in picks
                ]
            else:
                indices.append(as_condition(index))
        if len(indices) < count:
            raise self.cursor.refusal(f"{array.name} has {count} dimensions, and its index has fewer")
        offset = _whole_number(indices[0])
        for step, (extent, index) in enumerate(zip(array.extents, indices[1:], strict=True)):
            offset = f"{f'({offset})' if step else offset} * {extent} + {_whole_number(index)}"
        return Expression(f"{array.name}[{offset}]", array.type)

    def _suffixes(self, value: Expression) -> Expression:
        cursor = self.cursor
        while True:
            kind = value.type
            if cursor.sees("."):
                value = self._member(value)
            elif cursor.sees("["):
                opening, index = cursor.take(), _whole_number(as_condition(self.expression()))
                element = replace(kind, dimensions=kind.dimensions - 1) if kind.dimensions else Type(kind.element)
                value = Expression(value.operand + opening + index + cursor.take("]"), element, value.gap)
            elif cursor.sees("++", "--"):
                value = replace(value, text=value.text + cursor.take())
            else:
                return value

    def _member(self, value: Expression) -> Expression:
        self.cursor.drop()
        name, kind = self.cursor.name(), value.type
        gap = self.cursor.take(spelled="")
        if not kind.is_number:
            member = self.program.fields.get(kind.element, {}).get(name, UNKNOWN)
            return Expression(f"{value.operand}{gap}.{name}", member, value.gap)
        picks = name.translate(_COLOURS)
        if len(picks) > len(CHANNELS) or not set(picks) <= set(CHANNELS[: kind.width]):
            raise self.cursor.refusal(f"a {kind} has no component .{name}")
        picked = Type(kind.element, len(picks))
        if kind.width == 1:
            return convert(replace(value, text=value.text + gap), picked)
        if (direct := library.position_part(value, picks)) is not None:
            return Expression(direct + gap, picked, value.gap, is_compound=True)
        return Expression(f"{as_number(value).operand}{gap}.{picks}", picked, value.gap)

    def _arguments(self) -> tuple[list[Expression], str]:
        """The arguments of a call, and what stood before its closing bracket."""
        self.cursor.drop("(")
        arguments: list[Expression] = []
        while not self.cursor.sees(")"):
            if arguments:
                self.cursor.drop(",")
            arguments.append(self.assignment())
        return arguments, self.cursor.take(")", spelled="")

    def _call(self) -> Expression:
        name = self.cursor.drop()
        if name == "sizeof":
            raise self.cursor.refusal("sizeof is not part of Brook+ kernels. Write the size out")
        arguments, tail = self._arguments()
        if kernel := self.program.kernels.get(name):
            return Expression(f"{kernel.function}({self._bind(kernel, arguments)}{tail})", kernel.result)
        if name in library.NULLARY and not arguments:
            return replace(library.NULLARY[name], gap=tail)
        if result := library.call_library(name, arguments, tail):
            return result
        if name in self.program.host_functions:
            raise self.cursor.refusal(f"{name} is host code, which a kernel cannot call. Mark it `kernel`")
        return Expression(f"{name}({','.join(argument.whole for argument in arguments)}{tail})")

    def _bind(self, kernel: BrookKernel, arguments: Sequence[Expression]) -> str:
        if len(arguments) != len(kernel.parameters):
            raise self.cursor.refusal(f"{kernel.name} takes {len(kernel.parameters)} arguments, not {len(arguments)}")
        texts = []
        for formal, actual in zip(kernel.parameters, arguments, strict=True):
            if formal.form == "array":
                array = self.scope.get(actual.text)
                if not isinstance(array, Parameter) or len(array.sizes) != len(formal.sizes):
                    raise self.cursor.refusal(f"{kernel.name} needs an array of the same dimensions for {formal.name}")
                extents = [extent for extent, size in zip(array.extents, formal.sizes[1:], strict=True) if not size]
                texts.append(", ".join([actual.whole, *reversed(extents)]))
            elif formal.direction == "in":
                texts.append(convert(actual, formal.type).whole)
            elif actual.type.is_number and (actual.type != formal.type or _is_swizzle(actual)):
                raise self.cursor.refusal(
                    f"passing part of a vector, or another type, as the output {formal.name} is not covered. "
                    f"Pass a {formal.spelling} variable"
                )
            else:
                texts.append(f"{actual.gap}&{actual.operand}")
        return ",".join(texts)


def _is_swizzle(value: Expression) -> bool:
    _, dot, member = value.text.rpartition(".")
    return bool(dot) and len(member) > 1 and set(member) <= set(CHANNELS)


def _whole_number(index: Expression) -> str:
    is_integer = index.type.is_number and not index.type.is_real
    return index.gap + (index.operand if is_integer else f"(int){index.operand}")
