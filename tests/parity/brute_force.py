"""The oracle for `ignore_merges` probes, and the peer in their benchmark."""


def ignore_merges_entries(tokenizer):
    """The text of each entry that splits as one piece, but merges to something else.

    `tokenizer` is a byte-level `tokenizers.Tokenizer` whose `ignore_merges` is off.
    """
    found, splitter, decoder = {}, tokenizer.pre_tokenizer, tokenizer.decoder
    for piece, id_ in tokenizer.get_vocab(with_added_tokens=False).items():
        text = decoder.decode([piece])
        if tokenizer.encode(text, add_special_tokens=False).ids != [id_] and [piece] == [
            one for one, _ in splitter.pre_tokenize_str(text)
        ]:
            found[id_] = text
    return found
