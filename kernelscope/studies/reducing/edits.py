"""The ways to make a source smaller. Each pass proposes changes, any number of which can be made together."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from kernelscope.languages.c.edits import Edit, edited
from kernelscope.languages.c.tokens import Token, code_tokens
from kernelscope.languages.c.tolerant import Statement, TolerantOutline

_CONTROL = ("if", "for", "while", "switch")
_NO_VALUE = (*_CONTROL, "else", "do", "return", "result", "goto", "sizeof", "__attribute__")
_OPERATORS = ("+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "&&", "||", "<", ">", "<=", ">=", "==", "!=")
_ASSIGNMENTS = ("=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=")
_AFTER_DECLARED = ("=", ";", "[", "(", ",", "{")


@dataclass(frozen=True)
class Change:
    """Edits of the words that belong together, and names to replace everywhere."""

    edits: Sequence[Edit[tuple[Token, ...]]]
    alias: dict[str, str] = field(default_factory=dict)


Pass = Callable[[TolerantOutline], Iterable[Change]]


def apply(words: Sequence[Token], changes: Sequence[Change]) -> list[Token]:
    aliases: dict[str, str] = {}
    for change in changes:  # an alias names something declared before it, which may have an alias itself
        aliases |= {name: aliases.get(other, other) for name, other in change.alias.items()}
    kept = edited(tuple(words), (edit for change in changes for edit in change.edits))
    return [replace(word, text=aliases[word.text]) if word.text in aliases else word for word in kept]


def unused(outline: TolerantOutline) -> Iterator[Change]:
    """Declarations that nothing needs, directly or not, all at once. Kernels are left to the other passes."""
    mentions = Counter(name for word in outline.words for name in _names(word))
    spans = []
    for statement in reversed(outline.statements):
        name = _declared(outline, statement)
        if name and statement.depth == 0 and not _is_kernel(outline, statement):
            own = Counter(each for index in statement.span for each in _names(outline.words[index]))
            if mentions[name] == own[name]:
                spans.append(statement.span)
                mentions -= own
    if spans:
        yield _dropping(spans)


def kernels(outline: TolerantOutline) -> Iterator[Change]:
    for statement in outline.statements:
        if statement.depth == 0 and _is_kernel(outline, statement):
            yield _dropping([statement.span])


def statements(depth: int, outline: TolerantOutline) -> Iterator[Change]:
    for statement in outline.statements:
        if statement.depth == depth and not _condition(outline.words[statement.span.start]):
            yield _dropping([statement.span])


def conditions(attempt: int, outline: TolerantOutline) -> Iterator[Change]:
    """Replace each ``#if`` group with one branch, or with none. Attempt 0 takes the branch that is likely in force."""
    groups: list[tuple[list[int], bool]] = []
    defined: set[str] = set()
    for index, word in enumerate(outline.words):
        role, (directive, name, *_) = _condition(word), [*_names(word), "", ""]
        if word.kind == "directive" and directive == "define":
            defined.add(name)
        elif role == "if":
            groups.append(([index], directive == ("ifndef" if name in defined else "ifdef")))
        elif role and groups:
            groups[-1][0].append(index)
            if role == "endif":
                marks, is_false = groups.pop()
                branch = (is_false + attempt) % len(marks)  # past the last branch, none is kept
                after = [range(marks[branch + 1], index + 1)] if branch + 1 < len(marks) else []
                yield _dropping([range(marks[0], marks[branch] + 1), *after])


def bypasses(outline: TolerantOutline) -> Iterator[Change]:
    """Delete a variable or function, and use one that it was made from. This takes links out of a chain."""
    is_function: dict[str, bool] = {}
    for statement in outline.statements:
        name, texts = _declared(outline, statement), _texts(outline, statement.span)
        if not name or name not in texts:
            continue
        after = texts[texts.index(name) + 1 :]
        kind = after[:1] == ["("]
        other = next((text for text in after if is_function.get(text) == kind and text != name), None)
        if other and name not in is_function and (kind or after[0] == "="):
            yield _dropping([statement.span], alias={name: other})
        is_function[name] = kind


def values(outline: TolerantOutline) -> Iterator[Change]:
    """Make what is assigned or returned a constant, which frees all that it was computed from."""
    for statement in outline.statements:
        span = statement.span
        marks = [at for at in outline.level(span) if outline.texts[at] in (*_ASSIGNMENTS, "return")]
        if marks and outline.text(span.stop - 1) == ";" and span.stop - marks[-1] > 3:
            yield _replaced(range(marks[-1] + 1, span.stop - 1), "{1}" if outline.text(marks[-1] + 1) == "{" else "1")


def controls(outline: TolerantOutline) -> Iterator[Change]:
    """Keep what a loop or a branch holds, without the loop or the branch."""
    for at, text in enumerate(outline.texts):
        if text in _CONTROL and at + 1 in outline.partners:
            yield _dropping([range(at, outline.partners[at + 1] + 1)])
        elif text == "else":
            yield _dropping([range(at, at + 1)])


def braces(outline: TolerantOutline) -> Iterator[Change]:
    for opening, closing in sorted(outline.partners.items()):
        if outline.texts[opening] == "{" and outline.text(opening - 1) in (";", "{", "}"):
            yield _dropping([range(opening, opening + 1), range(closing, closing + 1)])


def calls(outline: TolerantOutline) -> Iterator[Change]:
    """Replace a call with its first argument."""
    for opening, closing in _calls(outline):
        if items := outline.items(opening):
            bracket = replace(outline.words[opening], before=outline.words[opening - 1].before)
            yield Change([Edit(opening - 1, opening + 1, (bracket,)), Edit(items[0].stop, closing, ())])
        else:
            yield _replaced(range(opening - 1, closing + 1), "1")


def operands(side: int, outline: TolerantOutline) -> Iterator[Change]:
    """Delete a binary operator with the operand on one side: -1 for the left, 1 for the right."""
    openings = {closing: opening for opening, closing in outline.partners.items()}
    for at, text in enumerate(outline.texts):
        if text in _OPERATORS and at and (outline.words[at - 1].kind != "symbol" or outline.text(at - 1) in ")]"):
            end = at + side
            while 0 <= end < len(outline.words) and _is_operand(outline, end, "([" if side > 0 else ")]"):
                end = (outline.partners if side > 0 else openings).get(end, end) + side
            is_declarator = text == "*" and outline.is_name(at - 1) and outline.is_name(at - 2)
            if end != at + side and not is_declarator:
                yield _dropping([range(at, end) if side > 0 else range(end + 1, at + 1)])


def parameters(outline: TolerantOutline) -> Iterator[Change]:
    """Delete a parameter that a function does not use, with its argument in every call."""
    for statement in outline.statements:
        name, texts = _declared(outline, statement), _texts(outline, statement.span)
        if statement.depth or name not in texts or statement.span.start + texts.index(name) + 1 not in outline.partners:
            continue
        own = outline.items(statement.span.start + texts.index(name) + 1)
        uses = [
            outline.items(at + 1)
            for at, text in enumerate(outline.texts)
            if text == name and at + 1 in outline.partners
        ]
        for number, item in enumerate(own):
            if texts.count(outline.texts[item.stop - 1]) == 1:
                yield _dropping([items[number] for items in uses if len(items) == len(own)])


def brackets(outline: TolerantOutline) -> Iterator[Change]:
    """Delete brackets that only group, and attributes."""
    for opening, closing in sorted(outline.partners.items()):
        if outline.text(opening - 1) == "__attribute__":
            yield _dropping([range(opening - 1, closing + 1)])
        elif outline.texts[opening] == "(" and outline.text(opening - 1) in (
            *_OPERATORS,
            *_ASSIGNMENTS,
            "(",
            "[",
            ",",
            "return",
        ):
            yield _dropping([range(opening, opening + 1), range(closing, closing + 1)])


def literals(outline: TolerantOutline) -> Iterator[Change]:
    """Constants can be as telling as names."""
    for at, word in enumerate(outline.words):
        if word.kind == "number" and len(word.text.strip("0.fu")) > 1:
            yield _replaced(range(at, at + 1), "1.0f" if "." in word.text else "1", word.before)
        elif word.kind == "literal" and word.text.startswith('"') and len(word.text) > 2:
            yield _replaced(range(at, at + 1), '""', word.before)


def without_stray_commas(words: Sequence[Token]) -> list[Token]:
    """Tidy up after deleted parameters."""
    kept: list[Token] = []
    for word in words:
        last = kept[-1].text if kept else ""
        if word.text == ")" and last == ",":
            kept.pop()
        if word.text != "," or last not in ("(", ","):
            kept.append(replace(word, before="") if last == "(" else word)
    return kept


def passes(outline: TolerantOutline) -> list[Pass]:
    """In the order that removes the most for the fewest builds."""
    deepest = max((statement.depth for statement in outline.statements), default=0)
    chosen: list[Pass] = [
        *(partial(conditions, attempt) for attempt in range(3)),
        kernels,
        bypasses,
        *(partial(statements, depth) for depth in range(1, deepest + 1)),
        *(controls, braces, calls, values, partial(operands, 1), partial(operands, -1)),
        *(partial(statements, 0), parameters, brackets, literals),
    ]
    return [each for propose in chosen for each in (unused, propose)]


def leaves_undeclared(outline: TolerantOutline, changes: Sequence[Change]) -> bool:
    """Whether the changes surely delete a declaration that is still needed, which saves asking the compiler."""
    gone = {index for change in changes for edit in change.edits for index in range(edit.start, edit.stop)}
    aliased = {name for change in changes for name in change.alias}
    scope = whole = range(len(outline.words))
    for statement in outline.statements:
        scope = statement.span if statement.depth == 0 else scope
        name = _declared(outline, statement) if statement.span.start in gone else ""
        if name in outline.places and name not in aliased and outline.words[statement.span.start].kind != "directive":
            left = [at for at in outline.places[name] if at in (scope if statement.depth else whole) and at not in gone]
            may_declare = (outline.is_name(at - 1) and outline.text(at - 1) != "return" for at in left)
            if left and not any(may_declare) and min(left) > statement.span.start:
                return True
    return False


def _texts(outline: TolerantOutline, span: range) -> list[str]:
    return outline.texts[span.start : span.stop]


def _is_kernel(outline: TolerantOutline, statement: Statement) -> bool:
    return not {"kernel", "__kernel"}.isdisjoint(_texts(outline, statement.span))


def _names(word: Token) -> list[str]:
    if word.kind == "directive":
        return [token.text for token in code_tokens(word.text) if token.kind == "name"]
    return [word.text] if word.kind == "name" else []


def _condition(word: Token) -> str | None:
    """The role of a conditional directive: "if", "el" or "endif"."""
    name = "".join(_names(word)[:1]) if word.kind == "directive" else ""
    return next((role for role in ("if", "el", "endif") if name.startswith(role)), None)


def _declared(outline: TolerantOutline, statement: Statement) -> str:
    """The first name that a statement declares, if it looks like a declaration."""
    first = outline.words[statement.span.start]
    if first.kind == "directive":
        names = _names(first)
        return names[1] if names[:1] == ["define"] and len(names) > 1 else ""
    if first.text == "typedef":
        return outline.text(statement.span.stop - 2)
    for at in outline.level(statement.span):
        text = outline.texts[at]
        if text in _ASSIGNMENTS or (text in _NO_VALUE and text != "__attribute__"):
            break
        follows_type = at > statement.span.start and (outline.is_name(at - 1) or outline.text(at - 1) == "*")
        if outline.is_name(at) and follows_type and text not in _NO_VALUE and outline.text(at + 1) in _AFTER_DECLARED:
            return text
    return ""


def _calls(outline: TolerantOutline) -> Iterator[tuple[int, int]]:
    for opening, closing in sorted(outline.partners.items()):
        is_named = outline.texts[opening] == "(" and outline.is_name(opening - 1)
        is_other = outline.text(closing + 1) == "{" or outline.text(opening - 4) == "__attribute__"
        if is_named and not is_other and outline.text(opening - 1) not in _NO_VALUE:
            yield opening, closing


def _is_operand(outline: TolerantOutline, at: int, inward: str) -> bool:
    text = outline.texts[at]
    return text in (".", "->", *inward) or (outline.words[at].kind in ("name", "number") and text not in _NO_VALUE)


def _dropping(spans: Iterable[range], alias: dict[str, str] | None = None) -> Change:
    return Change([Edit(span.start, span.stop, ()) for span in spans], alias or {})


def _replaced(span: range, text: str, before: str = " ") -> Change:
    return Change([Edit(span.start, span.stop, (Token("number", text, before=before),))])
