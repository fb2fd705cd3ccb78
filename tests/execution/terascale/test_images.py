import numpy as np
import pytest

from kernelscope import ArgumentError, Image, Sampler, SimulationError

READ = """kernel void k(global float4 *out, read_only image2d_t image, sampler_t sampler, global float2 *at) {
    out[get_global_id(0)] = read_imagef(image, sampler, at[get_global_id(0)]);
}"""
RAMP = np.array([[10, 20, 30, 40], [50, 60, 70, 80]], np.float32)


def read(run, image, sampler, places):
    args = {"out": np.zeros((len(places), 4), np.float32), "image": image, "sampler": sampler, "at": places}
    return run(READ, args, len(places)).outputs["out"]


@pytest.mark.parametrize(
    ("sampler", "xs", "expected"),
    [
        (Sampler(), [-3, 0.9, 1, 9], [10, 10, 20, 40]),
        (Sampler(addressing="clamp"), [-0.1, 3.9, 4], [0, 40, 0]),
        (Sampler(True, "repeat"), [-0.1, 0.3, 1.6], [40, 20, 30]),
        (Sampler(True, "mirrored_repeat"), [-0.1, 1.1, 1.9], [10, 40, 10]),
        (Sampler(filter="linear"), [0, 1, 2.25], [10, 15, 27.5]),
    ],
)
def test_samplers_address_and_filter(run, sampler, xs, expected):
    assert read(run, RAMP, sampler, [(x, 0.25) for x in xs])[:, 0].tolist() == expected


def test_missing_channels_are_filled_and_orders_are_undone(run):
    assert read(run, RAMP, Sampler(), [(1, 1)]).tolist() == [[60, 0, 0, 1]]
    pixel = np.array([[[255, 0, 51, 255]]], np.uint8)
    np.testing.assert_allclose(read(run, Image(pixel, "BGRA"), Sampler(), [(0, 0)]), [[0.2, 0, 1, 1]])


@pytest.mark.parametrize("device", ["Turks", "Cayman"])
def test_images_are_measured_read_and_written_with_saturation(run, device):
    source = """constant sampler_t nearest = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
        kernel void k(write_only image2d_t to, read_only image2d_t a, read_only image2d_t b) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            int2 mirrored = (int2)(get_image_width(b) - 1 - at.x, at.y);
            write_imageui(to, at, read_imageui(a, nearest, at) + read_imageui(b, nearest, mirrored));
        }"""
    a, b = np.random.default_rng(0).integers(0, 256, (2, 3, 5, 4), np.uint8)
    to = run(source, {"to": np.zeros_like(a), "a": a, "b": b}, (5, 3), device=device).outputs["to"]
    np.testing.assert_array_equal(to, np.minimum(a.astype(int) + b[:, ::-1], 255))


def test_reading_outside_without_addressing_is_a_fault(run):
    with pytest.raises(SimulationError, match=r"line 2.*pixel \(4, 0\) of image 'image', which is 4 x 2"):
        read(run, RAMP, Sampler(addressing="none"), [(4, 0)])


@pytest.mark.parametrize(
    ("image", "sampler", "message"),
    [
        (RAMP.astype(float), Sampler(), "'image'.*cannot hold float64"),
        (np.zeros((2, 2, 3), np.float32), Sampler(), "'image'.*1, 2 or 4 channels"),
        (RAMP[0], Sampler(), "'image'.*2 axes"),
        (RAMP, "nearest", "'sampler'.*kernelscope.Sampler"),
    ],
)
def test_a_bad_image_or_sampler_is_named(run, image, sampler, message):
    with pytest.raises(ArgumentError, match=message):
        read(run, image, sampler, [(0, 0)])
