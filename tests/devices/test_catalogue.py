import pytest

import kernelscope
from kernelscope.devices import catalogue, device_names, find_device, select_devices
from kernelscope.errors import ArgumentError


@pytest.mark.parametrize(
    ("name", "processor"),
    [
        ("H100", "sm_90"),
        ("NVIDIA H100 80GB HBM3", "sm_90"),
        ("mi300x", "gfx942"),
        ("AMD Radeon RX 7900 XTX", "gfx1100"),
        ("4090", "sm_89"),
        ("Tahiti", "gfx600"),
        ("Pitcairn", "gfx601"),
        ("gfx11-generic", "gfx11-generic"),
        ("sm_90a", "sm_90a"),
    ],
)
def test_a_card_is_found_as_people_write_it(name, processor):
    assert find_device(name).llvm_cpu == processor


def test_every_card_is_found_under_its_own_name():
    assert [find_device(card.name) for card in catalogue()] == list(catalogue())


def test_every_name_offered_for_completion_selects_something():
    assert all(select_devices(name) for name in device_names())


def test_a_processor_with_no_card_has_no_rates():
    assert find_device("gfx1151").clock_mhz is None


def test_a_group_expands_to_card_names():
    assert list(select_devices("Turks,cdna2")) == ["Turks", "Instinct MI210", "Instinct MI250X"]
    assert {card.family for card in select_devices("RDNA").values()} == {"RDNA1", "RDNA2", "RDNA3", "RDNA4"}
    assert len(select_devices("evergreen")) == 4
    assert len(select_devices("all")) == len(catalogue())


@pytest.mark.parametrize(("name", "hint"), [("gfx1109", "gfx110"), ("Tahity", "Tahiti"), ("H100 PCIe", "H100")])
def test_an_unknown_name_gets_a_suggestion(name, hint):
    with pytest.raises(ArgumentError, match=f"Did you mean.*{hint}"):
        select_devices(name)


def test_a_card_file_adds_a_card_that_compiles(tmp_path, monkeypatch):
    (tmp_path / "mine.toml").write_text('name = "Radeon HD 6570"\nlike = "Turks"\nclock_mhz = 650\n')
    monkeypatch.setenv("KERNELSCOPE_DEVICES", str(tmp_path))
    card = find_device("HD 6570")
    assert (card.clock_mhz, card.compute_units) == (650, 6)
    assert "Radeon HD 6570" in select_devices("northern islands")
    assert kernelscope.analyze("kernel void f(global int *x) { *x = 1; }", "HD 6570").ok


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("name,llvm_cpu,bandwidth_gbs\nMine,gfx1030,1.5\n", "utf-8"),
        ("Name;llvm_cpu;bandwidth_gbs\r\nMine;gfx1030;1,5\r\n", "utf-16"),
    ],
)
def test_a_table_of_cards_is_read_as_a_spreadsheet_saves_it(tmp_path, text, encoding):
    path = tmp_path / "cards.csv"
    path.write_bytes(text.encode(encoding))
    card = select_devices([path])["Mine"]
    assert (card.target, card.bandwidth_gbs, card.clock_mhz) == ("amdgcn", 1.5, None)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('name = "X"', "needs a name"),
        ('name = "X"\nlike = "Voodoo"', "no known card"),
        ('name = "X"\nlike = "H100"\nclock = 5', "clock_mhz"),
        ('name = "X"\nlike = "H100"\nclock_mhz = -5', "positive"),
        ('name = "X"\nlike = "H100"\nclock_mhz = "fast"', "clock_mhz"),
        ('name = "X"\nlike = "H100"\ntarget = "elsewhere"', "target is nvidia"),
        ("name = ", "Cannot read"),
    ],
)
def test_a_bad_card_file_is_named_with_its_fault(tmp_path, text, complaint):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(ArgumentError, match=complaint) as raised:
        select_devices(str(tmp_path / "bad.toml"))
    assert "bad.toml" in str(raised.value)
