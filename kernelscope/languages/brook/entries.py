"""Write a kernel's OpenCL header, and the entry point that does what Brook+'s runtime did.

A Brook+ kernel is a function of single elements, which other kernels may call. It stays one. The entry point
loads its inputs, calls it and stores its outputs, on the same line, so that no other line moves.
"""

from collections.abc import Sequence

from kernelscope.languages.brook.cursor import RefusalError
from kernelscope.languages.brook.program import BrookKernel, Parameter
from kernelscope.languages.brook.statements import SharedArray

_ELEMENT = (
    "const size_t brook_at = "
    "(get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + get_global_id(0);"
)


def header(kernel: BrookKernel, shared: Sequence[SharedArray] = ()) -> str:
    parameters = [_declared(parameter, in_entry=False) for parameter in kernel.parameters]
    parameters += [f"local {array.spelling} *{array.name}" for array in shared]
    return f"static inline {kernel.result_spelling} {kernel.function}({', '.join(parameters) or 'void'})"


def entry_point(kernel: BrookKernel, shared: Sequence[SharedArray]) -> str:
    parameters = [_declared(parameter, in_entry=True) for parameter in kernel.parameters]
    steps = [f"local {array.spelling} {array.name}[{array.size}];" for array in shared]
    if any(parameter.form != "array" for parameter in _outputs(kernel)) or _streams(kernel):
        steps.append(_ELEMENT)
    if any(parameter.direction == "reduce" for parameter in kernel.parameters):
        source, result = _reduction(kernel)
        parameters += [f"int {source.name}_width", f"int {source.name}_height"]
        steps += _fold(kernel, source, result)
    else:
        steps += [f"{each.spelling} brook_{each.name} = {_zero(each)};" for each in _outputs(kernel)]
        steps.append(_call(kernel, "brook_at", shared))
    steps += [f"{each.name}[brook_at] = brook_{each.name};" for each in _outputs(kernel)]
    group = f"__attribute__((reqd_work_group_size({', '.join(kernel.group_size)}))) " if kernel.group_size else ""
    return f"kernel {group}void {kernel.name}({', '.join(parameters)}) {{ {' '.join(steps)} }}"


def _streams(kernel: BrookKernel) -> list[Parameter]:
    return [each for each in kernel.parameters if each.form == "stream" and each.direction == "in"]


def _outputs(kernel: BrookKernel) -> list[Parameter]:
    return [each for each in kernel.parameters if each.form != "array" and each.direction != "in"]


def _declared(parameter: Parameter, in_entry: bool) -> str:
    spelling, name = parameter.spelling, parameter.name
    is_input = parameter.direction == "in"
    if parameter.form == "array" or (in_entry and (parameter.form == "stream" or not is_input)):
        pointer = f"global {'const ' if is_input else ''}{spelling} *{name}"
        return ", ".join([pointer, *(f"int {extent}" for extent in parameter.added)])
    return f"{spelling} {name}" if is_input else f"{spelling} *{name}"


def _zero(parameter: Parameter) -> str:
    """An output that a kernel does not write is undefined in Brook+. A known value keeps LLVM from using that."""
    return "{0}" if parameter.type.element.startswith("struct ") else "0"


def _call(kernel: BrookKernel, element: str, shared: Sequence[SharedArray] = ()) -> str:
    arguments = []
    for each in kernel.parameters:
        if each.form == "array":
            arguments += [each.name, *each.added]
        elif each.direction != "in":
            arguments.append(f"&brook_{each.name}")
        else:
            arguments.append(f"{each.name}[{element}]" if each.form == "stream" else each.name)
    return f"{kernel.function}({', '.join([*arguments, *(array.name for array in shared)])});"


def _reduction(kernel: BrookKernel) -> tuple[Parameter, Parameter]:
    sources, results = _streams(kernel), _outputs(kernel)
    if len(sources) != 1 or len(results) != 1 or sources[0].type != results[0].type:
        raise RefusalError(
            kernel.line,
            f"the reduction {kernel.name} is not covered: it must have one input stream and one output, of one type",
        )
    return sources[0], results[0]


def _fold(kernel: BrookKernel, source: Parameter, result: Parameter) -> list[str]:
    """Each work-item folds the tile of the input that lies over its element of the output, in order."""
    width = f"{source.name}_width"
    return [
        f"const int brook_columns = {width} / get_global_size(0), "
        f"brook_rows = {source.name}_height / get_global_size(1);",
        f"const int brook_first = get_global_id(1) * brook_rows * {width} + get_global_id(0) * brook_columns;",
        f"{result.spelling} brook_{result.name} = {source.name}[brook_first];",
        "for (int brook_y = 0; brook_y < brook_rows; brook_y++)",
        "for (int brook_x = brook_y == 0; brook_x < brook_columns; brook_x++)",
        _call(kernel, f"brook_first + brook_y * {width} + brook_x"),
    ]
