from dataclasses import replace

import pytest

from graphs.critic.excerpts import Selection, excerpt_of

SALES = 'item,share\nC++ (new),12.5%\n"Go | old",37.5%\nRust,50%\nTotal,100%\n'


def test_cells_keep_their_text_and_totals_their_place(table_of):
    excerpt = excerpt_of([table_of(SALES)], Selection(), 200)
    assert excerpt.text == "item | share\nC++ (new) | 12.5%\nGo / old | 37.5%\nRust | 50%\nTotal | 100%"
    assert excerpt.has_all_rows


@pytest.mark.parametrize(("text", "cells"), [("c++ (new)", "C++ (new) | 12.5%"), ("50", "Rust | 50%")])
def test_a_text_is_searched_for_as_it_is(table_of, text, cells):
    excerpt = excerpt_of([table_of(SALES)], Selection((), (text,)), 200)
    assert (excerpt.cells, excerpt.has_all_rows) == (cells, False)


@pytest.mark.parametrize(("selection", "tokens"), [(Selection(), 25), (Selection((), (".*",)), 200)])
def test_too_much_or_nothing_gives_no_excerpt(table_of, selection, tokens):
    assert excerpt_of([table_of(SALES)], selection, tokens) is None


def test_a_fragment_is_never_whole(table_of):
    excerpt = excerpt_of([replace(table_of(SALES), partial=True)], Selection(), 200)
    assert not excerpt.has_all_rows and "fragment" in excerpt.text
