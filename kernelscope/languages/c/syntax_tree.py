"""Read the syntax tree that ``clang -ast-dump=json`` writes. A job for a worker, as it can be large."""

from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec

from kernelscope.ir.facts.dependence import reachable
from kernelscope.languages.c.text import SourceText
from kernelscope.records.outline import KernelDefinition, LoopStatement, Outline, PrivateArray
from kernelscope.records.syntax import KernelSyntax, SyntaxNode

_KERNEL_ATTRIBUTES = ("DeviceKernelAttr", "OpenCLKernelAttr")  # the second is that of older releases
_BODY_INDEX = {"ForStmt": -1, "WhileStmt": -1, "DoStmt": 0}


class _Position(msgspec.Struct, rename="camel"):
    """In a macro it has only ``spelling_loc``, and ``expansion_loc``, which is at the outermost macro's name."""

    offset: int | None = None
    col: int = 0
    tok_len: int = 0
    included_from: dict[str, object] | None = None
    expansion_loc: "_Position | None" = None
    spelling_loc: "_Position | None" = None

    @property
    def in_macro(self) -> int | None:
        return self.spelling_loc.offset if self.spelling_loc else None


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
    opcode: str = ""
    cast_kind: str = ""
    value: object = ""
    array_filler: list["_AstNode"] = msgspec.field(default_factory=list, name="array_filler")
    """In place of ``inner``, for an initialiser that is shorter than its array."""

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


def read_syntax(
    dump: Path, compiled: bytes, text: SourceText, original_offset: Callable[[int], int], kernel: str
) -> KernelSyntax:
    """One kernel's functions. The other arguments are those of :func:`read_outline`."""
    reader = _TreeReader(compiled, text, original_offset)
    declarations = msgspec.json.decode(dump.read_bytes(), type=_AstNode).inner
    functions = [each for each in declarations if each.kind == "FunctionDecl"]
    bodies = {each.name: each for each in functions if any(part.kind == "CompoundStmt" for part in each.inner)}

    def callees(name: str) -> Iterator[str]:
        named = (node.referenced_decl.name for node in _walk(bodies[name]) if node.referenced_decl)
        return filter(bodies.__contains__, named)

    reached = reachable(bodies.keys() & {kernel}, callees)
    own = (each for each in functions if each.name in reached and reader.start(each.loc) is not None)
    return KernelSyntax(kernel, [node for each in own for node in reader.nodes(each)], frozenset(bodies))


def _walk(root: _AstNode) -> Iterator[_AstNode]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.inner or node.array_filler)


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

    def nodes(self, root: _AstNode) -> Iterator[SyntaxNode]:
        pending = [(root, 0)]
        while pending:
            node, depth = pending.pop()
            pending += ((each, depth + 1) for each in reversed(node.inner or node.array_filler))
            named, typing = node.referenced_decl or node, node.type or _Typing()
            first, last = (node.range.begin, node.range.end) if node.range else (_Position(), _Position())
            yield SyntaxNode(
                node.kind,
                depth,
                named.name,
                named.id if named.kind.endswith("Decl") else "",
                typing.qual_type,
                typing.desugared_qual_type or typing.qual_type,
                node.opcode or node.cast_kind,
                str(node.value),
                self._span(node),
                (first.in_macro, last.in_macro),
                self._spelt(node.loc or first),
            )

    def _spelt(self, position: _Position) -> int | None:
        """A position names its file only where that changes, so one in the command line is told by its column."""
        position = position.spelling_loc or position
        if position.offset is None or position.offset >= len(self._compiled):
            return None
        is_here = position.offset - self._compiled.rfind(b"\n", 0, position.offset) == position.col
        return self.start(position) if is_here else None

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
