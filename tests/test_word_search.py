from hypothesis import given
from hypothesis import strategies as st

from hardwall.word_search import WordSearch

LETTERS = "_k:e.(\\\né"


@given(st.lists(st.text(LETTERS, min_size=1, max_size=4)), st.text(LETTERS, max_size=30))
def test_it_finds_the_words_that_a_search_for_each_does(words, text):
    assert WordSearch(words).found_in(text) == {word for word in words if word in text}
