"""Translate a whole Brook+ file."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace

from kernelscope.errors import CompileError
from kernelscope.languages.brook import entries
from kernelscope.languages.brook.cursor import Cursor, RefusalError
from kernelscope.languages.brook.expressions import Expressions
from kernelscope.languages.brook.pieces import Piece, find_pieces
from kernelscope.languages.brook.program import BrookKernel, BrookProgram, read_header, read_type, starts_type
from kernelscope.languages.brook.statements import Statements
from kernelscope.languages.brook.values import INT, UNKNOWN, Type
from kernelscope.languages.c.tokens import Token, code_tokens, tokenize

# Free for use as names in Brook+, but not in OpenCL C.
_RESERVED = {
    *("global", "local", "constant", "private", "generic", "uniform", "pipe", "half", "quad", "complex", "imaginary"),
    *("read_only", "write_only", "read_write", "vec_step", "barrier", "mix"),
}


def translate(text: str, name: str = "source", first_line: int = 1) -> str:
    """OpenCL C with the same line numbers. Host code becomes empty lines.

    Raises:
        CompileError: The text has an error, no kernel, or a construct that is not covered.
    """
    try:
        return _translate(_renamed(text, first_line))
    except RefusalError as refusal:
        raise CompileError(f"{name}:{refusal.line}: Brook+: {refusal.reason}.") from None
    except RecursionError:
        raise CompileError(f"{name}: Brook+: the code is nested too deeply. Split the statement.") from None


def _renamed(text: str, first_line: int) -> list[Token]:
    tokens = tokenize(text, first_line, directives=False)
    return tokenize("".join(each.text + "_" * (each.text in _RESERVED) for each in tokens), first_line)


def _translate(tokens: list[Token]) -> str:
    found = find_pieces(tokens)
    used = (tokens[index].text for piece in found.pieces for index in range(piece.start, piece.stop))
    program = BrookProgram(host_functions=set(found.host_functions), has_doubles=any("double" in text for text in used))
    kept = {piece.start for piece in found.pieces}
    for index, token in enumerate(tokens):
        if token.kind == "directive":
            text = _directive(token, program) if index in kept else "\n" * token.text.count("\n")
            tokens[index] = replace(token, text=text)
    parts, at = [], 0
    for piece in found.pieces:
        if piece.role != "directive":
            parts += [_host(tokens[at : piece.start]), _piece(piece, tokens, program)]
            at = piece.stop
    if not any(kernel.is_entry for kernel in program.kernels.values()):
        reason = (
            "there is no kernel with an output. One looks like `kernel void f(float a<>, out float b<>) { b = a; }`"
        )
        raise RefusalError(tokens[0].line if tokens else 1, reason)
    return "".join([*parts, _host(tokens[at:])])


def _host(tokens: Sequence[Token]) -> str:
    """Only the line breaks and directives of host code, and the comments that follow it."""
    last = max((index for index, token in enumerate(tokens) if token.is_code), default=-1)
    emptied = (
        token.text if token.kind == "directive" else "\n" * token.text.count("\n") for token in tokens[: last + 1]
    )
    return "".join([*emptied, *(token.text for token in tokens[last + 1 :])])


def _cursor(tokens: Sequence[Token]) -> Cursor:
    words, gap = [], ""
    for token in tokens:
        if token.is_code:
            words.append(replace(token, before=gap))
        gap = "" if token.is_code else gap + token.text
    return Cursor(words)


def _directive(token: Token, program: BrookProgram) -> str:
    """A macro that stands for a type or an expression is translated as one. Any other stays as it is."""
    parts = tokenize(token.text, token.line, directives=False)
    code = [index for index, part in enumerate(parts) if part.is_code]
    if len(code) < 4 or parts[code[1]].text != "define":
        return token.text
    name, start, stop = parts[code[2]].text, code[3], code[-1] + 1
    takes_arguments = parts[code[2] + 1].text == "("
    if takes_arguments:
        start = next((index + 1 for index in code if parts[index].text == ")"), stop)
    cursor = _cursor(parts[start:stop])
    with contextlib.suppress(RefusalError):
        is_type = starts_type(cursor, program) and all(parts[index].kind == "name" for index in code[3:])
        if is_type:
            kind, body = read_type(cursor, program)
            body += cursor.gap()
        else:
            value = Expressions(cursor, program, program.scope()).expression()
            kind, body = value.type, value.whole
        if cursor.done:
            if not takes_arguments:
                # With two definitions under conditions, the macro has a known type only if they agree.
                known, unsure = (program.types, Type(name)) if is_type else (program.constants, UNKNOWN)
                known[name] = kind if known.get(name, kind) == kind else unsure
            return "".join(part.text for part in parts[:start]) + body + "".join(part.text for part in parts[stop:])
    return token.text


def _piece(piece: Piece, tokens: Sequence[Token], program: BrookProgram) -> str:
    own = tokens[piece.start : piece.stop]
    cursor = _cursor(own)
    if piece.role == "kernel":
        return _kernel(cursor, program)
    if cursor.sees("const"):
        statements = Statements(cursor, program, program.scope(), UNKNOWN)
        text = statements.declaration()
        program.constants |= {name: kind for name, kind in statements.scope.items() if isinstance(kind, Type)}
        return f"constant {text}"
    return _type_definition(cursor, program)


def _type_definition(cursor: Cursor, program: BrookProgram) -> str:
    text = cursor.take() if cursor.sees("typedef") else ""
    if cursor.sees("struct", "enum") and "{" in (cursor.ahead(1).text, cursor.ahead(2).text):
        is_struct = cursor.sees("struct")
        text += cursor.take()
        tag = f"line {cursor.word.line}" if cursor.sees("{") else cursor.word.text
        kind = Type(f"struct {tag}") if is_struct else INT
        text += ("" if cursor.sees("{") else cursor.take()) + cursor.take("{")
        members = Statements(cursor, program, program.scope(), UNKNOWN)
        while not cursor.sees("}"):
            text += members.declaration() if is_struct else cursor.take()
        program.fields[kind.element] = {
            name: each for name, each in members.scope.maps[0].items() if isinstance(each, Type)
        }
        text += cursor.take()
    else:
        text += cursor.gap()
        kind, spelling = read_type(cursor, program)
        text += spelling
    while not cursor.done:
        if cursor.word.kind == "name" and cursor.ahead(1).text in (",", ";"):
            program.types[cursor.word.text] = kind
        text += cursor.take()
    return text


def _kernel(cursor: Cursor, program: BrookProgram) -> str:
    kernel = _with_stream_source(read_header(cursor, program))
    program.kernels[kernel.name] = kernel
    if cursor.sees(";"):
        return entries.header(kernel) + cursor.take()
    scope = program.scope()
    scope.update({parameter.name: parameter for parameter in kernel.parameters})
    statements = Statements(cursor, program, scope, kernel.result)
    body = statements.statement()
    if any(word.text == kernel.function for word in code_tokens(body)):
        raise RefusalError(kernel.line, f"{kernel.name} calls itself, and Brook+ has no recursion. Use a loop")
    header = entries.header(kernel, statements.shared)
    if kernel.is_entry:
        return f"{header}; {entries.entry_point(kernel, statements.shared)} {header}{body}"
    if statements.shared:
        raise RefusalError(kernel.line, "a shared array in a sub-kernel is not covered. Declare it in the kernel")
    return header + body


def _with_stream_source(kernel: BrookKernel) -> BrookKernel:
    """A reduction may leave the brackets off its input, as in ``reduce void f(float a, reduce float b)``."""
    inputs = [each for each in kernel.parameters if each.direction == "in"]
    if len(inputs) != 1 or inputs[0].form != "value" or all(each.direction != "reduce" for each in kernel.parameters):
        return kernel
    parameters = tuple(replace(each, form="stream") if each in inputs else each for each in kernel.parameters)
    return replace(kernel, parameters=parameters)
