"""A released symbol, argument or flag never goes away."""

import interface
import pytest
from support import SANITIZED


@pytest.mark.skipif(SANITIZED, reason="the interface is the same in every build")
def test_the_interface_keeps_its_promises_and_has_nothing_unrecorded():
    broken, text = interface.compare()
    assert broken == []
    assert text == interface.PROMISES.read_text(), "if these additions are for good, run `make interface`"


@pytest.mark.parametrize(
    ("promised", "now", "kept"),
    [
        ("", None, False),
        ("N", "", False),
        ("void (dr_job *)", "void (dr_job *, bool)", False),
        ("uint64_t struct_size; int64_t a;", "uint64_t struct_size; int64_t a; int64_t b;", True),
        ("uint64_t struct_size; int64_t a;", "uint64_t struct_size; int64_t b; int64_t a;", False),
        ("size_t size;", "size_t size; bool more;", False),
        ("<Error> <OSError>", "<Error>", False),
        ("(a, b=1)", "(a, b=1, c=2, *, d=3)", True),
        ("(a, *, b=1)", "(a, b=1)", True),
        ("(a, b=1)", "(a)", False),
        ("(a, b=1)", "(a, b=2)", False),
        ("(a, b=1)", "(a, c=0, b=1)", False),
        ("(a, b=1)", "(a, *, b=1)", False),
        ("(a, b=1)", "(a, b=1, *, c)", False),
        ("(a, **more)", "(a)", False),
    ],
)
def test_what_counts_as_a_break(promised, now, kept):
    assert interface.keeps(promised, now) is kept
