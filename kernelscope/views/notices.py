"""What the controls have done to a result. It stands in the output, and so is saved with it."""

from typing import TYPE_CHECKING

from kernelscope.views.document.blocks import Block, Button, Code, Fold, Heading, Paragraph

if TYPE_CHECKING:
    from kernelscope.studies.reducing.reduction import Reduction


def changed_blocks(before: str, after: str) -> list[Block]:
    """``before`` is the magic as the cell has it, and ``after`` the one that gives this result."""
    button = Button("Write this line into the cell", "replaceLine", {"before": before, "after": after}, after)
    title = Heading("Changed through the controls.", remark="This is not the result of the cell as it was run, but of:")
    return [Fold(title, [Code(after), button], is_open=True, tone="warn")] if after != before else []


def unmet_blocks(error: Exception) -> list[Block]:
    title = Heading("The change was applied, and its result fails.")
    return [Fold(title, [Code(str(error)[:4000])], is_open=True, tone="bad")]


def reduction_blocks(reduction: "Reduction") -> list[Block]:
    blocks: list[Block] = [*map(Paragraph, reduction.summary.split("\n")), Code(reduction.text)]
    return [Fold(Heading("The reduced source"), blocks, is_open=True, tone="dim")]
