"""Tuning spaces of other people's kernels, from which a seeded sample is measured.

The axes of CLBlast's kernels, and the conditions on them, are those of its own tuners. Kernels with no parameters are
tuned by the shape of their work-groups.
"""

import itertools
import math
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import SimpleNamespace as Point
from typing import Any

_LOCAL_WORDS = 48 * 1024 // 4
_DARKTABLE, _UFO = "usr/share/darktable/kernels", "usr/share/ufo"


@dataclass(frozen=True)
class Space:
    """``launch`` gives a point's global and local size, and ``point_args`` the arguments that follow from it."""

    name: str
    kind: str
    package: str | None
    file: str
    kernel: str
    axes: Mapping[str, Sequence[int]]
    launch: Callable[[Point], tuple[list[int], list[int]]]
    args: Mapping[str, Any]
    allows: Callable[[Point], bool] = lambda _: True
    point_args: Callable[[Point], Mapping[str, Any]] = lambda _: {}
    options: str = ""
    has_macros: bool = True
    sample: int = 40

    def points(self) -> list[dict[str, int]]:
        every = (dict(zip(self.axes, values, strict=True)) for values in itertools.product(*self.axes.values()))
        allowed = [point for point in every if self.allows(Point(**point))]
        return random.Random(0).sample(allowed, min(self.sample, len(allowed)))

    def variant(self, point: Mapping[str, int]) -> dict[str, Any]:
        global_size, local_size = self.launch(Point(**point))
        macros = " ".join(f"-D{name}={value}" for name, value in point.items()) * self.has_macros
        args = self.point_args(Point(**point))
        return {"global_size": global_size, "local_size": local_size, "options": macros, "args": args}

    def group(self, points: Sequence[Mapping[str, int]] = ()) -> dict[str, Any]:
        """As cases.py reads one."""
        names = ("name", "package", "file", "kernel", "options", "args")
        variants = {",".join(f"{k}={v}" for k, v in x.items()): self.variant(x) for x in points or self.points()}
        return {name: getattr(self, name) for name in names} | {"category": self.kind, "variants": variants}


def _powers(first: int, last: int) -> list[int]:
    return [1 << power for power in range(first.bit_length() - 1, last.bit_length())]


def _floats(**counts: int) -> dict[str, Any]:
    return {name: {"floats": count} for name, count in counts.items()}


def _zeros(names: str) -> dict[str, int]:
    return dict.fromkeys(names.split(), 0)


def _covering(total: Sequence[int], local: list[int], each: Sequence[int] = (1, 1)) -> tuple[list[int], list[int]]:
    """Whole groups, whose work-items take ``each`` of the ``total``."""
    return [-(-size // (group * tile)) * group for size, group, tile in zip(total, local, each, strict=False)], local


def _shapes(name: str, kind: str, package: str, file: str, kernel: str, side: int, **rest: Any) -> Space:
    axes = {"x": _powers(2, 512), "y": _powers(1, 64)}
    rest |= {"allows": lambda p: 16 <= p.x * p.y <= 1024, "has_macros": False}
    return Space(name, kind, package, file, kernel, axes, lambda p: ([side, side], [p.x, p.y]), **rest)


def _tiles_divide(group: Sequence[int], depth: int, *sides: tuple[int, int, int, int]) -> bool:
    """Each side is a tile's length, the work-items that compute and that load along it, and their vectors' width."""
    items = math.prod(group)
    return all(
        tile % (computing * width) == tile % (loading * width) == 0 and depth % (items // loading) == 0
        for tile, computing, loading, width in sides
    )


def xgemm(side: int) -> Space:
    threads, widths = _powers(8, 32), _powers(1, 8)
    axes = {"MWG": _powers(16, 128), "NWG": _powers(16, 128), "KWG": [16, 32], "MDIMC": threads, "NDIMC": threads}
    axes |= {"MDIMA": threads, "NDIMB": threads, "KWI": [2], "VWM": widths, "VWN": widths}
    axes |= dict.fromkeys(("STRM", "STRN", "SA", "SB"), (0, 1))
    return Space(
        *("xgemm", "matrix product", "libclblast1", "xgemm.cl", "Xgemm", axes),
        launch=lambda p: ([side * p.MDIMC // p.MWG, side * p.NDIMC // p.NWG], [p.MDIMC, p.NDIMC]),
        args=dict.fromkeys(("kSizeM", "kSizeN", "kSizeK"), side)
        | {"arg_alpha": 1.0, "arg_beta": 1.0}
        | _floats(agm=side**2, bgm=side**2, cgm=side**2)
        | _zeros("b_offset c_offset"),
        allows=lambda p: _tiles_divide(
            (p.MDIMC, p.NDIMC), p.KWG, (p.MWG, p.MDIMC, p.MDIMA, p.VWM), (p.NWG, p.NDIMC, p.NDIMB, p.VWN)
        ),
        sample=60,
    )


def _direct(name: str, kind: str, file: str, kernel: str, size: Sequence[int], **rest: Any) -> Space:
    threads, widths = _powers(8, 32), _powers(1, 8)
    axes = {"WGD": _powers(8, 64), "MDIMCD": threads, "NDIMCD": threads, "MDIMAD": threads, "NDIMBD": threads}
    axes |= {"KWID": [2, 8], "VWMD": widths, "VWND": widths, "PADA": [0, 1], "PADB": [0, 1]}
    return Space(
        *(name, kind, "libclblast1", file, kernel, axes),
        launch=lambda p: _covering(size, [p.MDIMCD, p.NDIMCD, 1], (p.WGD // p.MDIMCD, p.WGD // p.NDIMCD, 1)),
        allows=lambda p: _tiles_divide(
            (p.MDIMCD, p.NDIMCD), p.WGD, (p.WGD, p.MDIMCD, p.MDIMAD, p.VWMD), (p.WGD, p.NDIMCD, p.NDIMBD, p.VWND)
        ),
        **rest,
    )


def _gemv_args(side: int, is_rotated: bool, bands: str) -> dict[str, Any]:
    scalars = {"m": side, "n": side, "arg_alpha": 1.0, "arg_beta": 0.5, "a_rotated": int(is_rotated), "a_ld": side}
    scalars |= {"x_inc": 1, "y_inc": 1} | _zeros(f"a_offset x_offset y_offset do_conjugate parameter {bands}")
    return scalars | _floats(agm=side**2, xgm=side, ygm=side)


def _window(side: int, channels: int) -> dict[str, int]:
    """Of 3 by 3, without padding."""
    sizes = {"input": side + 2, "output": side, "kernel": 3, "pad": 0, "stride": 1, "dilation": 1}
    return {f"{name}_{axis}": size for name, size in sizes.items() for axis in "hw"} | {"channels": channels}


def _fitted() -> Iterator[Space]:
    yield xgemm(2048)
    yield _direct(
        *("xgemm_direct", "matrix product, any size", "xgemm_direct.cl", "XgemmDirectTN", (1500, 1500, 1)),
        args=dict.fromkeys(("kSizeM", "kSizeN", "kSizeK", "a_ld", "b_ld", "c_ld"), 1500)
        | {"arg_alpha": 1.0, "arg_beta": 0.5, "c_transpose": 1}
        | _floats(agm=1500**2, bgm=1500**2, cgm=1500**2)
        | _zeros("a_offset b_offset c_offset a_conjugate b_conjugate"),
    )
    yield Space(
        *("convolution", "tiled convolution", "kernel_tuner", "convolution.cl", "convolution_kernel"),
        axes={"block_size_x": range(16, 129, 16), "block_size_y": _powers(1, 16)}
        | {"tile_size_x": range(1, 5), "tile_size_y": range(1, 5), "use_padding": [0, 1]},
        launch=lambda p: _covering((4096, 4096), [p.block_size_x, p.block_size_y], (p.tile_size_x, p.tile_size_y)),
        args=_floats(output=4096**2, input=4110**2, filter=15**2),
        allows=lambda p: (
            p.block_size_x * p.block_size_y <= 1024
            and (p.block_size_x * p.tile_size_x + 46) * (p.block_size_y * p.tile_size_y + 14) <= _LOCAL_WORDS
        ),
        options="-Dfilter_width=15 -Dfilter_height=15",
    )
    yield Space(
        *("xgemv", "matrix times vector", "libclblast1", "xgemv.cl", "XgemvFast"),
        axes={"WGS2": _powers(16, 256), "WPT2": _powers(1, 4), "VW2": _powers(1, 4)},
        launch=lambda p: ([8192 // p.WPT2], [p.WGS2]),
        args=_gemv_args(8192, False, "kl_unused ku_unused"),
        allows=lambda p: p.WPT2 % p.VW2 == 0,
    )
    yield Space(
        *("xgemv_rotated", "transposed matrix times vector", "libclblast1", "xgemv.cl", "XgemvFastRot"),
        axes={"WGS3": _powers(16, 128), "WPT3": _powers(1, 32), "VW3": _powers(1, 8)},
        launch=lambda p: ([8192], [p.WGS3]),
        args=_gemv_args(8192, True, "kl_unused ku_unused"),
        allows=lambda p: p.WPT3 % p.VW3 == 0 and p.WGS3 >= p.WPT3,
    )
    yield Space(
        *("transpose", "transposition", "libclblast1", "transpose.cl", "TransposeMatrixFast"),
        axes={"TRA_DIM": _powers(4, 32), "TRA_WPT": _powers(1, 16), "TRA_PAD": [0, 1], "TRA_SHUFFLE": [0, 1]},
        launch=lambda p: ([4096 // p.TRA_WPT] * 2, [p.TRA_DIM] * 2),
        args={"ld": 4096, "arg_alpha": 1.0} | _floats(src=4096**2, dest=4096**2),
        allows=lambda p: p.TRA_DIM * (p.TRA_DIM + p.TRA_PAD) * p.TRA_WPT**2 <= _LOCAL_WORDS,
    )
    yield Space(
        *("xger", "rank-1 update", "libclblast1", "xger.cl", "Xger"),
        axes={"WGS1": _powers(4, 512), "WGS2": _powers(1, 256), "WPT": _powers(1, 4)},
        launch=lambda p: ([4096 // p.WPT] * 2, [p.WGS1, p.WGS2]),
        args={"max1": 4096, "max2": 4096, "arg_alpha": 1.0, "x_inc": 1, "y_inc": 1, "a_ld": 4096}
        | _floats(xgm=4096, ygm=4096, agm=4096**2)
        | _zeros("x_offset y_offset a_offset is_rowmajor"),
        allows=lambda p: p.WGS1 * p.WGS2 <= 1024,
    )
    yield Space(
        *(
            "xdot",
            "reduction",
            "libclblast1",
            "xdot.cl",
            "Xdot",
            {"WGS1": _powers(32, 1024), "WGS2": _powers(32, 1024)},
        ),
        launch=lambda p: ([2 * p.WGS2 * p.WGS1], [p.WGS1]),
        args={"n": 1 << 24, "x_inc": 1, "y_inc": 1}
        | _floats(xgm=1 << 24, ygm=1 << 24, output=2048)
        | _zeros("x_offset y_offset do_conjugate"),
    )
    yield _shapes(
        *("mask_blur", "stencil", "darktable", f"{_DARKTABLE}/demosaic_rcd.cl", "fastblur_mask_9x9", 4096),
        args={"w": 4096, "height": 4096} | _floats(src=4096**2, out=4096**2, kern=13),
    )
    yield _shapes(
        *("gaussian", "column filter", "ufo-filters-data", f"{_UFO}/gaussian.cl", "v_gaussian", 4096),
        args={"half_num_weights": 12} | _floats(input=4096**2, output=4096**2, weights=25),
    )
    yield Space(
        *("im2col", "gathering copy", "libclblast1", "im2col.cl", "Xim2colKernelNormal"),
        axes={"COPY_DIMX": _powers(2, 256), "COPY_DIMY": _powers(1, 64)},
        launch=lambda p: ([256, 256 * 64], [p.COPY_DIMX, p.COPY_DIMY]),
        args=_floats(im_buffer=258**2 * 64, col_buffer=256**2 * 64 * 9)
        | _zeros("im_offset col_offset")
        | _window(256, 64),
        allows=lambda p: 16 <= p.COPY_DIMX * p.COPY_DIMY <= 1024,
    )


def _held_out() -> Iterator[Space]:
    yield _direct(
        *("xconvgemm", "convolution layer", "xconvgemm.cl", "XconvgemmNormal", (64 * 64, 128, 8)),
        args={"num_patches": 64 * 64, "num_kernels": 128, "patch_size": 9 * 64, "result_stride": 64 * 64 * 128}
        | _floats(kernelgm=128 * 9 * 64, resultgm=8 * 64 * 64 * 128, imagegm=8 * 64 * 66 * 66)
        | _zeros("kernel_offset result_offset image_offset")
        | _window(64, 64),
        options="-DROUTINE_CONVGEMM",
    )
    yield _shapes(
        *("homogeneity", "box sum of bytes in local memory", "darktable", f"{_DARKTABLE}/demosaic_markesteijn.cl"),
        *("markesteijn_homo_sum", 4096),
        args={"width": 4096, "height": 4096, "border": 8}
        | {name: {"bytes": 4096**2, "high": 9} for name in ("homo", "homosum")},
        point_args=lambda p: {"buffer": {"local": (p.x + 4) * (p.y + 4)}},
    )


SETS = {"spaces": _fitted, "spaces_held_out": _held_out}
