"""Buffers and images on the device, which can be put back as they were."""

from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from kernelscope.execution.device.records import HostMemory, ImageLayout

_GUARD = np.frombuffer(bytes(range(1, 252)) * 17, np.uint8)[:4096]


class DeviceBuffer:
    """A guarded buffer is followed by a pattern, which shows whether a kernel has written past its end."""

    def __init__(self, queue: cl.CommandQueue, memory: HostMemory, *, guarded: bool) -> None:
        self._queue, self._array = queue, memory.array
        self._guard = _GUARD if guarded else _GUARD[:0]
        self.handle = self._allocate()
        self._original: cl.Buffer | None = None

    def restore(self) -> None:
        """The original is kept on the device too, so that the device does not idle between runs."""
        self._original = self._original or self._allocate()
        cl.enqueue_copy(self._queue, self.handle, self._original)

    def read(self) -> NDArray[Any]:
        contents = np.empty(self._array.nbytes, np.uint8)
        if contents.size:
            cl.enqueue_copy(self._queue, contents, self.handle)
        return contents.view(self._array.dtype).reshape(self._array.shape)

    def is_overrun(self) -> bool:
        guard = np.empty_like(self._guard)
        if guard.size:
            cl.enqueue_copy(self._queue, guard, self.handle, src_offset=self._array.nbytes)
        return not np.array_equal(guard, self._guard)

    def _allocate(self) -> cl.Buffer:
        contents = np.concatenate([self._array.reshape(-1).view(np.uint8), self._guard])
        buffer = cl.Buffer(self._queue.context, cl.mem_flags.READ_WRITE, max(contents.size, 1))
        if contents.size:
            cl.enqueue_copy(self._queue, buffer, contents)
        return buffer


class DeviceImage:
    def __init__(self, queue: cl.CommandQueue, array: NDArray[Any], layout: ImageLayout) -> None:
        self._queue, self._array = queue, array
        self._whole: Any = {"origin": (0, 0, 0), "region": (*layout.sizes, 1, 1)[:3]}
        description: Any = cl.ImageDescriptor()
        description.image_type = getattr(cl.mem_object_type, layout.type.removesuffix("_t").upper())
        is_array = "array" in layout.type
        description.shape = layout.sizes[:-1] if is_array else layout.sizes
        description.array_size = layout.sizes[-1] if is_array else 0
        description.pitches = (0, 0)
        pixel = cl.ImageFormat(layout.order_code, layout.type_code)
        self.handle = cl.Image(queue.context, cl.mem_flags.READ_WRITE, pixel, desc=description)
        self.restore()

    def restore(self) -> None:
        cl.enqueue_copy(self._queue, self.handle, self._array, **self._whole)

    def read(self) -> NDArray[Any]:
        pixels = np.empty_like(self._array)
        cl.enqueue_copy(self._queue, pixels, self.handle, **self._whole)
        return pixels

    def is_overrun(self) -> bool:
        return False
