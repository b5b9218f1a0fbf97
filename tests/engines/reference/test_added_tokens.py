import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tokwright.engines.reference import reference_engine
from tokwright.engines.reference.added_tokens import AddedTokenCutter
from tokwright.models import Unigram
from tokwright.spec import AddedToken, Spec

LETTERS = "ab_ .\n\x1c\u3000"
FLAGS = st.fixed_dictionaries(dict.fromkeys(("lstrip", "rstrip", "single_word"), st.booleans()))


@settings(max_examples=300)
@given(
    st.dictionaries(st.text("ab.", min_size=2, max_size=3), FLAGS, max_size=4),
    st.lists(st.text(LETTERS + "ab.ab.", max_size=14), min_size=5, max_size=5),
)
def test_text_is_cut_where_tokenizers_cuts_it(tokens, texts):
    added = [
        AddedToken(len(LETTERS) + index, content, special=False, **flags)
        for index, (content, flags) in enumerate(tokens.items())
    ]
    spec = Spec(Unigram(list(LETTERS), -np.ones(len(LETTERS))), added_tokens=tuple(added))
    cutter = AddedTokenCutter(spec, parse_special=False)
    ours = cutter.encode(texts, lambda part: list(map(LETTERS.index, part)))
    assert ours == reference_engine(spec).encode_texts(texts, False)
