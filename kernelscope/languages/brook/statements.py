"""Translate statements and declarations."""

from dataclasses import dataclass, replace

from kernelscope.languages.brook.cursor import Cursor
from kernelscope.languages.brook.expressions import Expressions
from kernelscope.languages.brook.program import (
    QUALIFIERS,
    BrookProgram,
    Scope,
    drop_until,
    read_type,
    refuse_uncovered,
    starts_type,
)
from kernelscope.languages.brook.values import Type, as_condition, convert


@dataclass(frozen=True)
class SharedArray:
    """A ``shared`` array. OpenCL lets only the kernel itself declare one, so the body gets a pointer."""

    name: str
    spelling: str
    size: str


class Statements(Expressions):
    """``result`` is the type that the kernel returns."""

    def __init__(self, cursor: Cursor, program: BrookProgram, scope: Scope, result: Type) -> None:
        super().__init__(cursor, program, scope)
        self.result = result
        self.shared: list[SharedArray] = []

    def statement(self) -> str:
        cursor = self.cursor
        if cursor.sees("{"):
            return self._block()
        if cursor.sees("if"):
            return self._conditional()
        if cursor.sees("while", "switch"):
            return self._tested() + self.statement()
        if cursor.sees("do"):
            return cursor.take() + self.statement() + self._tested() + cursor.take(";")
        if cursor.sees("for"):
            return self._for()
        if cursor.sees("return"):
            keyword = cursor.take()
            value = "" if cursor.sees(";") else convert(self.expression(), self.result).whole
            return keyword + (f" {value}" if value[:1].isalpha() else value) + cursor.take(";")
        if cursor.sees("break", "continue"):
            return cursor.take() + cursor.take(";")
        if cursor.sees("case"):
            return cursor.take() + self.expression().whole + cursor.take(":")
        if cursor.sees("default"):
            return cursor.take() + cursor.take(":")
        if cursor.sees("goto"):
            raise cursor.refusal("goto is not part of Brook+. Use a loop with break")
        if self._is_declaration():
            return self.declaration()
        return ("" if cursor.sees(";") else self.expression().whole) + cursor.take(";")

    def declaration(self) -> str:
        """One with its semicolon. The names that it declares enter the scope."""
        cursor = self.cursor
        gap, qualifiers = cursor.gap(), []
        while cursor.sees(*QUALIFIERS):
            qualifiers.append(cursor.drop())
        kind, spelling = read_type(cursor, self.program)
        if "shared" in qualifiers:
            name = cursor.drop()
            cursor.drop("[")
            self.shared.append(SharedArray(name, spelling, drop_until(cursor, "]")))
            self.scope[name] = replace(kind, dimensions=1)
            return gap + cursor.take(";")
        parts = [gap, "const " if "const" in qualifiers else "", spelling, self._declarator(kind)]
        while cursor.sees(","):
            parts += [cursor.take(), self._declarator(kind)]
        return "".join(parts) + cursor.take(";")

    def _is_declaration(self) -> bool:
        cursor = self.cursor
        if cursor.word.kind != "name" or cursor.word.text in self.scope:
            return False
        refuse_uncovered(cursor)
        return cursor.ahead(1).kind == "name" or (starts_type(cursor, self.program) and cursor.ahead(1).text != "(")

    def _declarator(self, kind: Type) -> str:
        cursor = self.cursor
        if cursor.sees("*"):
            raise cursor.refusal("pointers are not part of Brook+. Use an out parameter or a gather array")
        name, text = cursor.name(), cursor.take()
        if cursor.sees("<"):
            raise cursor.refusal(f"a stream ({name}) cannot be declared in a kernel. Make it a parameter")
        while cursor.sees("["):
            text += cursor.take() + ("" if cursor.sees("]") else self.expression().whole) + cursor.take("]")
            kind = replace(kind, dimensions=kind.dimensions + 1)
        self.scope[name] = kind
        return text + cursor.take() + self._initializer(kind) if cursor.sees("=") else text

    def _initializer(self, kind: Type) -> str:
        cursor = self.cursor
        if not cursor.sees("{"):
            return convert(self.assignment(), kind).whole
        inner = replace(kind, dimensions=kind.dimensions - 1) if kind.dimensions else Type("")
        parts = [cursor.take()]
        while not cursor.sees("}"):
            parts.append(self._initializer(inner if inner.width == 1 or cursor.sees("{") else Type("")))
            if not cursor.sees("}"):
                parts.append(cursor.take(","))
        return "".join(parts) + cursor.take()

    def _block(self) -> str:
        parts = [self.cursor.take("{")]
        self.scope = self.scope.new_child()
        while not self.cursor.sees("}"):
            parts.append(self.statement())
        self.scope = self.scope.parents
        return "".join(parts) + self.cursor.take()

    def _conditional(self) -> str:
        """With a loop for ``else if``, since a chain can be longer than Python's stack is deep."""
        parts = [self._tested(), self.statement()]
        while self.cursor.sees("else"):
            parts.append(self.cursor.take())
            if not self.cursor.sees("if"):
                return "".join(parts) + self.statement()
            parts += [self._tested(), self.statement()]
        return "".join(parts)

    def _tested(self) -> str:
        """A keyword and its condition in brackets."""
        cursor = self.cursor
        return cursor.take() + cursor.take("(") + as_condition(self.expression()).whole + cursor.take(")")

    def _for(self) -> str:
        cursor = self.cursor
        self.scope = self.scope.new_child()
        text = cursor.take() + cursor.take("(") + self.statement()
        text += ("" if cursor.sees(";") else as_condition(self.expression()).whole) + cursor.take(";")
        text += ("" if cursor.sees(")") else self.expression().whole) + cursor.take(")") + self.statement()
        self.scope = self.scope.parents
        return text
