from tokenizers import Tokenizer, decoders, models

import tokwright


def test_wordpiece_is_decoded_without_clean_up(published):
    tokenizer = published("bert-uncased")
    assert tokenizer.decode(tokenizer.encode("i do not know , really .")) == (
        "i do not know , really ."
    )


def test_ctc_keeps_its_word_delimiter_but_not_its_clean_up():
    live = Tokenizer(models.WordLevel({"<pad>": 0, "|": 1, "a": 2, " .": 3}, "<pad>"))
    live.decoder = decoders.CTC()
    assert live.decode([2, 1, 2, 0, 2, 3]) == "a aa."
    assert tokwright.load(live).decode([2, 1, 2, 0, 2, 3]) == "a aa ."
