from kernelscope.languages.c.edits import Edit, EditHistory, edited

TEXT = "int a = b + c;"


def test_edits_are_made_at_once_in_any_order_and_each_once():
    edits = [Edit(12, 13, "(int)c"), Edit(0, 3, "long"), Edit(0, 0, "const "), Edit(0, 3, "long")]
    assert edited(TEXT, edits) == edited(TEXT, edits[::-1]) == "const long a = b + (int)c;"


def test_an_edit_inside_another_only_adds_to_what_is_removed():
    assert edited(TEXT, [Edit(8, 11, "x"), Edit(10, 13, "y")]) == "int a = x;"


def test_an_offset_leads_back_through_rounds_of_edits():
    first, second = [Edit(0, 3, "unsigned"), Edit(8, 8, "-")], [Edit(0, 0, "const ")]
    text, history = edited(edited(TEXT, first), second), EditHistory().after(first).after(second)
    assert [history(text.rindex(name)) for name in "abc"] == [TEXT.index(name) for name in "abc"]
    assert history(text.index("-")) == TEXT.index("b")
