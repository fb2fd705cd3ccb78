"""Source locations, as LLVM prints them in the comment of a ``.loc`` directive."""

import functools
import re

from kernelscope.records.base import Frame

MAIN_FILE = "__main__.cl"
"""The name under which the user's source is compiled."""

_PLACE = re.compile(r"(.*?):(\d+)(?::(\d+))?")


@functools.lru_cache(maxsize=4096)
def parse_frames(comment: str) -> tuple[Frame, ...]:
    """Read ``a.h:3:7 @[ __main__.cl:12:5 @[ __main__.cl:10:1 ] ]``, innermost first.

    Clang compiles a kernel's body as a function that is inlined into the kernel proper. That outermost
    call is dropped, and so is line 0, which marks code that belongs to no one line.
    """
    places = [_PLACE.fullmatch(part.strip(" ]")) for part in comment.split("@[")]
    frames = []
    for place in places[:-1] or places:
        if place and int(place[2]):
            file = place[1].removeprefix("./")
            frames.append(Frame(int(place[2]), int(place[3] or 0), None if file == MAIN_FILE else file))
    return tuple(frames)
