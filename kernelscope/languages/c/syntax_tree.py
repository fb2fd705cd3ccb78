"""Read an outline from the syntax tree that ``clang -ast-dump=json`` writes. A job for a worker, as it can be large."""

from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec

from kernelscope.languages.c.text import SourceText
from kernelscope.records.outline import KernelDefinition, LoopStatement, Outline, PrivateArray

_KERNEL_ATTRIBUTES = ("DeviceKernelAttr", "OpenCLKernelAttr")  # the second is that of older releases
_BODY_INDEX = {"ForStmt": -1, "WhileStmt": -1, "DoStmt": 0}


class _Position(msgspec.Struct, rename="camel"):
    """In a macro it has only ``expansion_loc``, which is at the outermost macro's name."""

    offset: int | None = None
    tok_len: int = 0
    included_from: dict[str, object] | None = None
    expansion_loc: "_Position | None" = None


class _Extent(msgspec.Struct):
    begin: _Position
    end: _Position


class _Typing(msgspec.Struct, rename="camel"):
    qual_type: str = ""
    desugared_qual_type: str = ""


class _AstNode(msgspec.Struct, rename="camel"):
    id: str = ""
    kind: str = ""
    name: str = ""
    loc: _Position | None = None
    range: _Extent | None = None
    type: _Typing | None = None
    inner: list["_AstNode"] = []
    referenced_decl: "_AstNode | None" = None
    referenced_member_decl: str = ""

    @property
    def is_private_array(self) -> bool:
        spelling = self.type and (self.type.desugared_qual_type or self.type.qual_type)
        return bool(spelling and spelling.endswith("]") and "__private" in spelling and "(*" not in spelling)


def read_outline(dump: Path, compiled: bytes, text: SourceText, original_offset: Callable[[int], int]) -> Outline:
    """``compiled`` is the main file as clang saw it. ``original_offset`` leads from its characters to ``text``'s."""
    reader = _TreeReader(compiled, text, original_offset)
    declarations = msgspec.json.decode(dump.read_bytes(), type=_AstNode).inner
    nodes = [node for each in declarations if reader.start(each.loc) is not None for node in _walk(each)]
    loops = sorted(set(reader.loops(nodes)), key=lambda loop: loop.start)
    return Outline(tuple(reader.kernels(nodes)), tuple(loops), tuple(reader.arrays(nodes)))


def _walk(root: _AstNode) -> Iterator[_AstNode]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.inner)


class _TreeReader:
    def __init__(self, compiled: bytes, text: SourceText, original_offset: Callable[[int], int]) -> None:
        self._compiled, self._text, self._original_offset = compiled, text, original_offset
        self._is_ascii = compiled.isascii()

    def kernels(self, nodes: list[_AstNode]) -> Iterator[KernelDefinition]:
        for node in (node for node in nodes if node.kind == "FunctionDecl"):
            parts = {part.kind: part for part in node.inner}
            keyword = next((parts[kind] for kind in _KERNEL_ATTRIBUTES if kind in parts), None)
            if keyword and "CompoundStmt" in parts and (whole := self._span(node)):
                # An attribute that comes from a prototype lies outside the definition.
                start, size = (self._span(each) for each in (keyword, parts.get("ReqdWorkGroupSizeAttr")))
                begin = start[0] if start and start[0] >= whole[0] else whole[0]
                yield KernelDefinition(node.name, begin, self._span(parts["CompoundStmt"]) or whole, size and size[0])

    def loops(self, nodes: list[_AstNode]) -> Iterator[LoopStatement]:
        """A loop that lies wholly in one macro is left out: no source location tells its body from the rest."""
        for node in (node for node in nodes if node.kind in _BODY_INDEX):
            whole, body = self._span(node), self._span(node.inner[_BODY_INDEX[node.kind]])
            if whole and body and whole[0] < body[0]:
                yield LoopStatement(whole[0], body[0], whole[1])

    def arrays(self, nodes: list[_AstNode]) -> Iterator[PrivateArray]:
        uses: dict[str, list[int | None]] = {}
        for node in (node for node in nodes if node.is_private_array):
            if node.kind == "VarDecl":
                uses.setdefault(node.id, [])
            elif used := node.referenced_decl.id if node.referenced_decl else node.referenced_member_decl:
                uses.setdefault(used, []).append(self.start(node.range.end if node.range else None))
        for node in nodes:
            if node.id in uses and (start := self.start(node.loc)) is not None:
                yield PrivateArray(node.name, start, tuple(sorted({start, *filter(None, uses.pop(node.id))})))

    def start(self, position: _Position | None) -> int | None:
        """None if it is not in the main file."""
        position = position and (position.expansion_loc or position)
        if position is None or position.offset is None or position.included_from:
            return None
        before = position.offset if self._is_ascii else len(self._compiled[: position.offset].decode(errors="ignore"))
        return self._original_offset(before)

    def _span(self, node: _AstNode | None) -> tuple[int, int] | None:
        if node is None or node.range is None:
            return None
        start, last = self.start(node.range.begin), self.start(node.range.end)
        if start is None or last is None:
            return None
        if node.range.end.expansion_loc and (arguments := self._text.brackets_after(last)):
            return start, arguments[1] + 1
        return start, token.stop if (token := self._text.token_at(last)) else last + 1
