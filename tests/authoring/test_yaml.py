import pytest

from tests.authoring import documents, fuzz
from toolcrib.authoring.yaml.editor import edited
from toolcrib.authoring.yaml.writer import block


@pytest.mark.parametrize("check", fuzz.CHECKS)
def test_seeded_documents(check):
    for seed in range(200):
        check(seed)


@pytest.mark.parametrize("text", documents.AWKWARD_TEXT, ids=ascii)
def test_awkward_text_reads_back_as_key_and_value(text):
    wanted = {text: [text, {"inner": text}]}
    content = block(wanted).encode()
    assert fuzz.ours(content) == fuzz.ruamel(content) == wanted


def test_what_is_invisible_is_written_as_an_escape():
    assert block({"description": "é\u202eb"}) == 'description: "é\\u202eb"\n'


EDITS = {
    "a value keeps its quotes and its comment": ("a: '1.0.0'  # why\n", {"a": "2.0.0"}, "a: '2.0.0'  # why\n"),
    "a file without a last line break stays so": ("---\na: 1", {"a": 1, "b": 2}, "---\na: 1\nb: 2"),
    "a list that is not indented": ("a:\n- b: 1\n", {"a": [{"b": 1}, {"b": 2}]}, "a:\n- b: 1\n- b: 2\n"),
    "four spaces": ("a:\n    b: 1\n", {"a": {"b": 1}, "c": {"d": 1}}, "a:\n    b: 1\nc:\n    d: 1\n"),
    "rows in braces": ("a:\n  - {b: 1}\n", {"a": [{"b": 1}, {"b": 2}]}, "a:\n  - {b: 1}\n  - {b: 2}\n"),
    "a first row goes above the next one's comment": (
        "a:\n  # about x\n  - x\n",
        {"a": ["w", "x"]},
        "a:\n  - w\n  # about x\n  - x\n",
    ),
    "an emptied list keeps its comments": (
        "a: # c\n  # d\n  - x\nb: 1\n",
        {"a": [], "b": 1},
        "a: [] # c\n  # d\nb: 1\n",
    ),
    "a comment inside a row goes with it": (
        "a:\n  - b: 1\n    # c: 2\n  - b: 2\n",
        {"a": [{"b": 2}]},
        "a:\n  - b: 2\n",
    ),
    "the last item in brackets": ("a: [x, w, z] # c\n", {"a": ["x", "w"]}, "a: [x, w] # c\n"),
    "the first item in brackets": ("a: [x, w, z]\n", {"a": ["w", "z"]}, "a: [w, z]\n"),
    "JSON stays JSON": ('{\n  "a": 1\n}\n', {"a": 1, "b": "x"}, '{\n  "a": 1,\n  "b": "x"\n}\n'),
    "only comments so far": ("# none yet\n", {"a": 1}, "# none yet\na: 1\n"),
    "an alias stays while it is right": (
        "a: &x [1]\nb: *x\n",
        {"a": [1], "b": [1], "c": 1},
        "a: &x [1]\nb: *x\nc: 1\n",
    ),
    "an edit does not travel through an alias": ("a: &x [1]\nb: *x\n", {"a": [2], "b": [1]}, "a: &x [2]\nb: [1]\n"),
    "a merge is overridden, not spelt out": (
        "a: &x {k: 1, m: 1}\nb:\n  <<: *x\n",
        {"a": {"k": 1, "m": 1}, "b": {"k": 2, "m": 1}},
        "a: &x {k: 1, m: 1}\nb:\n  <<: *x\n  k: 2\n",
    ),
}


@pytest.mark.parametrize(("before", "wanted", "after"), EDITS.values(), ids=EDITS)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_edit(before, wanted, after, encoding, newline):
    before, after = (text.replace("\n", newline).encode(encoding) for text in (before, after))
    assert edited(before, wanted) == after
