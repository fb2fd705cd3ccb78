import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import CASES

import kernelscope
from kernelscope.analysis.flow import control_flow
from kernelscope.analysis.liveness import live_registers
from kernelscope.analysis.mix import instruction_mix
from kernelscope.records.base import Frame
from kernelscope.records.listing import Figures, Instruction, Listing, Opcode, RegisterFile, Signature


def op(writes="", reads="", line=None, **more):
    frames = (Frame(line, 1),) if line else ()
    return Instruction("op", "op", "alu", frames, reads=tuple(reads.split()), writes=tuple(writes.split()), **more)


def live(*code, **more):
    return live_registers(code, control_flow(code), RegisterFile("VGPRs", "v", 8, 256, **more))


def test_a_value_is_live_from_its_write_to_its_last_read():
    assert live(op("v0"), op("v1"), op("v2", "v0"), op("", "v1 v2"), op()).counts == (1, 2, 3, 2, 0)


def test_an_instruction_that_reads_its_destination_keeps_it_live():
    assert live(op("v0"), op(), op("v0", "v0"), op("", "v0")).counts == (1, 1, 1, 1)
    assert live(op("v0"), op(), op("v0"), op("", "v0")).counts == (1, 0, 1, 1)


def test_a_value_read_in_a_loop_is_live_to_its_end():
    assert live(op("v0"), op("", "v0"), op(), op(target=1), op()).counts == (1, 1, 1, 1, 0)


def test_a_register_is_live_while_any_part_is():
    assert live(op("v0.X"), op("v0.Y"), op("", "v0.Y"), op(), op("", "v0.X")).counts == (1, 1, 1, 1, 1)


def test_a_bundle_reads_before_it_writes():
    assert live(op("v0"), op(), op("v0", bundle=0), op("v1", "v0", bundle=0)).counts == (1, 1, 2, 2)


def test_a_value_written_on_both_sides_of_a_divergent_branch_is_not_live_before_it():
    code = op(), op(target=3), op("v0"), op(target=5), op("v0"), op("", "v0")
    assert live(*code).counts[:2] == (0, 0)


def test_only_the_registers_of_the_file_count():
    code = op("v0 a0 s0 vcc"), op("", "v0 a0 s0 vcc")
    assert (live(*code).peak, live(*code, shared_prefixes=("a",)).peak) == (1, 2)


def test_the_peak_is_charged_to_the_lines_that_wrote_its_registers():
    found = live(op("v1", line=3), op("v2", line=3), op("v3", line=4), op("", "v0 v1 v2 v3", line=5))
    assert (found.peak, found.peak_index) == (4, 2)
    assert dict(found.holders) == {3: 2, 4: 1, None: 1}


REGISTERS = st.sets(st.sampled_from(["v0", "v1", "v2", "v3"]), max_size=2)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.tuples(REGISTERS, REGISTERS, st.none() | st.integers(1, 8)), min_size=8, max_size=8))
def test_counts_agree_with_a_search_of_every_path(rows):
    code = [op("v0 v1 v2 v3"), *(op(" ".join(w), " ".join(r), target=target) for w, r, target in rows)]

    def is_read(name, index, seen):
        if index is None or index == len(code) or index in seen:
            return False
        seen.add(index)
        here = code[index]
        onward = (is_read(name, after, seen) for after in (index + 1, here.target))
        return name in here.reads or (name not in here.writes and any(onward))

    wanted = [sum(n in each.writes or is_read(n, i, set()) for n in code[0].writes) for i, each in enumerate(code)]
    assert list(live(*code).counts) == wanted


@pytest.mark.parametrize("device", ["Turks", "gfx1100", "H100"])
def test_real_code_peaks_near_its_allocation_on_the_lines_that_fill_the_array(device):
    listing = kernelscope.analyze(CASES / "pressure.cl", device, "-DN=16").listing("accumulate", device)
    file = listing.residency.registers[0]
    found = live_registers(listing.code, control_flow(listing.code), file)
    assert 0.8 * file.used <= found.peak <= file.used
    assert found.holders[0][0] in (14, 18)
    assert sum(count for _, count in found.holders) == found.peak


def test_the_mix_reports_an_unknown_opcode_and_counts_it_in_no_unit():
    code = tuple(Instruction(name, name, "alu") for name in ("add", "add", "load", "novel"))
    opcodes = {"add": Opcode("alu", "vector", ""), "load": Opcode("fetch", "memory", "")}
    mix = instruction_mix(Listing(Signature("f"), Figures(), code, opcodes))
    assert [(unit.name, unit.count) for unit in mix.units] == [("vector", 2), ("memory", 1)]
    assert mix.unknown == (("novel", 1),)
