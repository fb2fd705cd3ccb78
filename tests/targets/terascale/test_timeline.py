from hypothesis import given, settings
from hypothesis import strategies as st

from kernelscope.targets.terascale.scratch.timeline import Timeline

LENGTH = 200
SPANS = st.lists(st.lists(st.integers(0, LENGTH), min_size=2, max_size=2, unique=True).map(sorted), max_size=3)


@settings(derandomize=True, max_examples=300, database=None)
@given(st.lists(SPANS, max_size=8), SPANS)
def test_a_channel_is_taken_where_one_of_its_spans_overlaps(taken, asked):
    timeline = Timeline(LENGTH)
    for channel, spans in enumerate(taken):
        timeline.take(spans, 1 << channel)
    overlapping = [any(a < d and c < b for a, b in spans for c, d in asked) for spans in taken]
    assert timeline.taken(asked) == sum(1 << channel for channel, overlaps in enumerate(overlapping) if overlaps)
