"""Each check has a tokenizer that trips it, and one that does not."""

import json

import pytest
from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers, processors
from tokenizers import pre_tokenizers as splitters

import tokwright
from tests import real
from tests.inspection import toys
from tokwright.inspection.audit import CHECKS, run_check
from tokwright.inspection.checks.subject import Subject
from tokwright.samples.hard import HARD_TEXTS

MERGES = [("t", "h"), ("th", "e"), ("i", "n")]


def clean(**stages):
    return toys.staged(toys.byte_bpe(MERGES), **stages)


def with_tokens(tokenizer, *tokens):
    tokenizer.add_tokens(list(tokens))
    return tokenizer


def spelling(*words):
    """Merges that build each word from its left end."""
    return list(dict.fromkeys((w[:at], w[at]) for w in words for at in range(1, len(w))))


def before_bytes(splitter):
    return splitters.Sequence([splitter, splitters.ByteLevel(False, use_regex=False)])


def adding_bos(single="<s> $A"):
    tokenizer = with_tokens(clean(), AddedToken("<s>", special=True))
    bos = [("<s>", tokenizer.token_to_id("<s>"))]
    return toys.staged(
        tokenizer, post_processor=processors.TemplateProcessing(single, special_tokens=bos)
    )


@pytest.fixture
def folder(tmp_path):
    """`folder(tokenizer, edit, **config)` saves it, after `edit` has changed its JSON."""

    def save(tokenizer, edit=None, **config):
        saved = json.loads(tokenizer.to_str())
        if edit:
            edit(saved)
        (tmp_path / "tokenizer.json").write_text(json.dumps(saved))
        (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
        return tmp_path

    return save


def check(id_, tokenizer):
    loaded = toys.load(tokenizer) if isinstance(tokenizer, Tokenizer) else tokwright.load(tokenizer)
    return run_check(id_, Subject(loaded, None))


def expect(id_, tokenizer, status, *shown):
    found = check(id_, tokenizer)
    assert found.status == status, found
    if status not in ("pass", "skipped"):
        assert found.examples and found.remedy
    for part in shown:
        assert part in "\n".join([found.message, *found.examples]), found


def test_a_sound_tokenizer_passes_every_check_that_applies(folder):
    tokenizer = with_tokens(adding_bos(), AddedToken("<<<", normalized=False))
    tokenizer.normalizer = normalizers.Replace("\U0010fffd\U0010fffd", "")
    config = {"chat_template": "{{ messages }}", "tokenizer_class": "GPT2Tokenizer"}
    result = tokwright.audit(folder(tokenizer, **config), corpus=["the thin"], strict=True)
    assert [one.id for one in result.checks] == list(CHECKS)
    assert {one.id: one.status for one in result.checks if one.status != "pass"} == {
        "vocabulary": "info"
    }
    assert result.passed


def test_a_check_with_nothing_to_look_at_is_skipped():
    statuses = {one.id: one.status for one in tokwright.audit(toys.load(clean())).checks}
    assert [id_ for id_, status in statuses.items() if status != "pass"] == [
        "normalizer-collisions",
        "special-tokens",
        "double-bos",
        "added-tokens",
        "loader-mismatch",
        "rare-tokens",
    ]
    assert set(statuses.values()) == {"pass", "skipped"}


@pytest.mark.parametrize("name", ["gpt2", "bert-uncased", "t5-spm", "mistral-v3"])
def test_published_tokenizers_have_no_failure(published, name):
    result = tokwright.audit(published(name))
    assert result.passed, [one for one in result.checks if one.status == "fail"]
    assert not any("could not be run" in one.message for one in result.checks)


@pytest.mark.parametrize("algorithm", ["bpe", "wordpiece", "unigram"])
def test_what_train_makes_has_no_failure(tmp_path, algorithm):
    texts = [text for text in HARD_TEXTS[:55] if text.strip()] * 3
    tokwright.train(algorithm, texts, tmp_path / "made", vocab_size=800)
    result = tokwright.audit(tmp_path / "made")
    assert result.passed, [one for one in result.checks if one.status == "fail"]


def test_saved_state(published):
    expect("saved-state", published("minilm"), "warn", "padding", "truncation", "128")
    expect("saved-state", toys.byte_bpe(MERGES, dropout=0.1), "warn", "dropout: 0.1")


def test_byte_alphabet():
    without_z = toys.byte_bpe(alphabet=[byte for byte in toys.BYTES if byte != "Z"])
    expect("byte-alphabet", without_z, "fail", "'aZb' comes back as 'ab'")
    expect("byte-alphabet", toys.llama_like(), "pass")
    expect("byte-alphabet", toys.llama_like(toys.FALLBACK[:0xF0]), "fail", "0xF0")
    expect("byte-alphabet", toys.build(toys.bpe(toys.LETTERS)), "fail", "no unknown token")


def test_bytes_that_no_text_has_are_not_missed():
    impossible = toys.byte_bpe(alphabet=[byte for byte in toys.BYTES if byte not in "ÀÁõÿ"])
    expect("byte-alphabet", impossible, "pass")


@pytest.mark.parametrize(
    ("tokenizer", "status", "shown"),
    [
        (clean(normalizer=normalizers.Lowercase()), "warn", "normalizer: 'Hello'"),
        (clean(normalizer=normalizers.NFC()), "info", "normal form: 'cafe\\u0301'"),
        (clean(pre_tokenizer=splitters.ByteLevel(add_prefix_space=True)), "warn", "splitter:"),
        (clean(pre_tokenizer=before_bytes(splitters.WhitespaceSplit())), "warn", "splitter:"),
        (clean(normalizer=normalizers.Strip()), "warn", "normalizer: ' a' comes back as 'a'"),
        (clean(decoder=decoders.Fuse()), "fail", "decoder:"),
        (toys.byte_bpe(alphabet=[b for b in toys.BYTES if b != "Ċ"]), "fail", "model: 'a\\nb'"),
        (toys.build(models.WordLevel({"?": 0}, "?")), "warn", "unknown:"),
        (toys.build(models.WordLevel({"a": 0}, "?")), "fail", "error:"),
        (toys.llama_like(), "warn", "spelling: 'a▁b' comes back as 'a b'"),
    ],
)
def test_roundtrip_names_the_cause(tokenizer, status, shown):
    expect("roundtrip", tokenizer, status, shown)


def test_sentencepiece_default_rule_is_normalizer_loss():
    losses = ["normalizer: '10²' comes back as '102'", "'a\\u200cb' comes back as 'a b'"]
    expect("roundtrip", toys.load_sentencepiece(byte_fallback=True), "warn", *losses)


def test_roundtrip_tries_the_corpus():
    tokenizer = toys.load(clean(normalizer=normalizers.Replace("zorb", "")))
    assert check("roundtrip", tokenizer).status == "pass"
    checks = tokwright.audit(tokenizer, corpus=["so a zorb rolls down the hill"]).checks
    (found,) = (one for one in checks if one.id == "roundtrip")
    assert found.examples == ["normalizer: 'zorb' comes back as ''"]


def test_normalizer_collisions(published):
    shown = ["'ガス' becomes 'カス'", "Hangul", "joiners", "case"]
    expect("normalizer-collisions", published("bert-uncased"), "warn", *shown)
    expect("normalizer-collisions", clean(normalizer=normalizers.NFKC()), "warn", "'102'")
    expect("normalizer-collisions", clean(normalizer=normalizers.Lowercase()), "info", "case")
    expect("normalizer-collisions", clean(normalizer=normalizers.NFC()), "pass")


def test_unknown_scripts(published):
    expect("unknown-scripts", published("t5-spm"), "warn", "Han", "Thai")
    checks = tokwright.audit(toys.load_sentencepiece(), corpus=["a 𓀀𓀀"]).checks
    (found,) = (one for one in checks if one.id == "unknown-scripts")
    assert "2 unknown characters, in: Egyptian Hieroglyphs" in found.message


def test_unreachable_tokens():
    expect("unreachable-tokens", toys.byte_bpe(extra=["zorb"]), "warn", "No merge", "'zorb'")
    expect("unreachable-tokens", toys.byte_bpe([("a", "1")]), "warn", "'a1' (id 256)")
    shadowed = toys.byte_bpe([("b", "c"), ("a", "b"), ("ab", "c")])
    expect("unreachable-tokens", shadowed, "warn", "'abc'")
    expect("unreachable-tokens", toys.byte_bpe([("ã", "ģ")]), "pass")


def test_ignore_merges(published):
    expect("ignore-merges", published("llama3"), "warn", "' nhiều' is the one id 100937")
    expect("ignore-merges", toys.byte_bpe(extra=["zorb"], ignore_merges=True), "warn", "'zorb'")
    expect("ignore-merges", toys.byte_bpe(extra=["zorb"]), "info", "lookup is off")
    expect("ignore-merges", toys.byte_bpe(MERGES, ignore_merges=True), "pass")
    expect("ignore-merges", published("bert-uncased"), "skipped")


def test_vocabulary(published, folder):
    def entry(piece, id_):
        return folder(clean(), lambda saved: saved["model"]["vocab"].update({piece: id_}))

    expect("vocabulary", published("llama3"), "info", "128,000", "128,256")
    expect("vocabulary", entry("zorb", 5), "fail", "share")
    expect("vocabulary", entry("zorb", 261), "warn", "No entry: 259, 260")
    twice = models.Unigram([("?", 0.0), ("a", -1.0), ("a", -2.0)], 0)
    expect("vocabulary", toys.build(twice), "warn", "'a' is listed 2 times")
    moved = folder(with_tokens(clean(), "zorb"), lambda s: s["added_tokens"][0].update(id=300))
    expect("vocabulary", moved, "fail", "saved as 300 and loads as 259")


def test_a_merge_of_absent_tokens_is_a_failure_and_no_error(folder):
    result = tokwright.audit(folder(clean(), lambda s: s["model"]["merges"].append(["zo", "rb"])))
    (found,) = (one for one in result.checks if one.status != "skipped")
    assert (result.passed, found.id, found.status) == (False, "vocabulary", "fail")
    assert "'zo'" in found.examples[0]


def test_special_tokens(published, folder):
    def misnumber(saved):
        saved["post_processor"]["special_tokens"]["<s>"]["ids"] = [5]

    expect("special-tokens", published("deepseek"), "warn", "'<｜User｜>' in a text")
    expect("special-tokens", folder(clean(), eos_token="</s>"), "fail", "eos_token '</s>'")
    expect("special-tokens", folder(adding_bos(), misnumber), "fail", "'<s>' is added as")
    shared = folder(adding_bos(), eos_token="<s>", pad_token="<s>")
    expect("special-tokens", shared, "warn", "share an id")


@pytest.mark.parametrize(("normalized", "status"), [(True, "warn"), (False, "pass")])
def test_a_normalized_special_under_a_prefix_space(normalized, status):
    stop = AddedToken("<|stop|>", special=True, normalized=normalized)
    shown = ["'done<|stop|>' does not give"] * normalized
    expect("special-tokens", with_tokens(toys.llama_like(), stop), status, *shown)


@pytest.mark.parametrize(
    ("template", "status"),
    [
        ("{{ bos_token }}{{ messages }}", "warn"),
        ("<s>{{ messages }}", "warn"),
        ([{"name": "tools", "template": "{{ bos_token }}"}], "warn"),
        ("{# no bos_token here #}{{ messages }}", "pass"),
    ],
)
def test_double_bos(folder, template, status):
    expect("double-bos", folder(adding_bos(), bos_token="<s>", chat_template=template), status)


def test_bos_from_one_place_is_not_double(folder):
    tokenizer = with_tokens(clean(), AddedToken("<s>", special=True))
    expect("double-bos", folder(tokenizer, bos_token="<s>", chat_template="<s>"), "pass")
    expect("double-bos", adding_bos("<s> <s> $A"), "warn", "twice")


@pytest.mark.parametrize(("single_word", "status"), [(False, "warn"), (True, "pass")])
def test_an_added_token_that_cuts_words(single_word, status):
    bert = Tokenizer.from_file(str(real.tokenizer_path("bert-uncased")))
    bert = with_tokens(bert, AddedToken("ind", single_word=single_word))
    expect("added-tokens", bert, status, *["'window' is cut as 'w' 'ind' 'ow'"] * (not single_word))


def test_an_added_token_that_changes_spaces():
    zorb = with_tokens(toys.llama_like(), AddedToken("zorb", normalized=False))
    expect("added-tokens", zorb, "warn", "'a zorb rolls' comes back as 'a zorb  rolls'")
    stripping = with_tokens(clean(), AddedToken("zorb", lstrip=True))
    expect("added-tokens", stripping, "warn", "comes back as 'azorb rolls'")


def test_digits(published):
    expect("digits", published("gpt2"), "warn", "irregular")
    expect("digits", published("llama3"), "info", "left-3", "'123' '456' '7'")
    expect("digits", published("mistral-v1"), "pass", "single")
    expect("digits", toys.build(toys.bpe(["?"], unk_token="?")), "warn", "lost")
    threes = splitters.Split(Regex(r"\d{1,3}(?=(?:\d{3})*\b)"), "isolated")
    merges = spelling(*(f"{number:03}" for number in range(1000)))
    right = toys.staged(
        toys.byte_bpe(merges, ignore_merges=True), pre_tokenizer=before_bytes(threes)
    )
    expect("digits", right, "pass", "right-3")


def test_whitespace(published):
    expect("whitespace", published("t5-spm"), "warn", "indentation", "tabs", "newlines")
    expect("whitespace", clean(normalizer=normalizers.Replace("\t", " ")), "warn", "lost: tabs.")
    expect("whitespace", published("mistral-v1"), "pass")


@pytest.mark.parametrize(
    ("entry", "status", "kind"),
    [
        ("jo@example.org", "warn", "address"),
        ("10.20.30.40", "warn", "address"),
        ("q7Zk29xPm4Lw8RtB", "warn", "key"),
        ("cafÃ©", "info", "mojibake"),
        ("hahahahahahaha", "info", "repetitive"),
        ("pneumonoultramicroscopicsilicovolcanoconiosis", "info", "very long"),
        ("REFERENCE_DOC_19", "pass", ""),
        ("-" * 64, "pass", ""),
    ],
)
def test_odd_tokens(entry, status, kind):
    expect("odd-tokens", toys.build(toys.bpe([entry, "a"])), status, kind)


def test_loader_mismatch(folder):
    single_digits = clean(pre_tokenizer=before_bytes(splitters.Digits(True)))
    as_llama = folder(clean(), tokenizer_class="LlamaTokenizerFast")
    expect("loader-mismatch", as_llama, "warn", "LlamaTokenizer", "byte_fallback")
    as_gpt2 = folder(single_digits, tokenizer_class="GPT2Tokenizer")
    expect("loader-mismatch", as_gpt2, "warn", "is split as")
    generic = folder(single_digits, tokenizer_class="PreTrainedTokenizerFast")
    expect("loader-mismatch", generic, "pass")
    flagged = folder(adding_bos(), bos_token="<s>", add_bos_token=False)
    expect("loader-mismatch", flagged, "warn", "add_bos_token is false")


def test_rare_tokens():
    found = tokwright.audit(toys.load(clean()), corpus=["the " * 200]).checks[-1]
    assert (found.id, found.status) == ("rare-tokens", "warn")
    assert found.examples == [
        "never seen: 'in' (id 258)",
        "'th' (id 256) forms 200 times and is emitted 0",
    ]
    small = tokwright.audit(toys.load(clean()), corpus=["the"]).checks[-1]
    assert small.status == "info" and "too small" in small.message


def test_strict_fails_on_a_warning():
    lowercasing = toys.load(clean(normalizer=normalizers.Lowercase()))
    assert tokwright.audit(lowercasing).passed
    assert not tokwright.audit(lowercasing, strict=True).passed


@pytest.mark.parametrize(
    ("conditions", "texts"),
    [
        ({"search": "Magikarp"}, [" SolidGoldMagikarp", "GoldMagikarp", "Magikarp"]),
        ({"search": "ĠSolidGold"}, [" SolidGoldMagikarp"]),
        ({"kind": "special"}, ["<|endoftext|>"]),
        ({"script": "hang"}, ["ㅋ", "ㅋㅋ"]),
        ({"kind": "number", "min_length": 16, "max_length": 16}, ["0" * 16]),
    ],
)
def test_searching_the_vocabulary(published, conditions, texts):
    found = tokwright.audit(published("gpt2"), **conditions).tokens
    assert sorted(entry.text for entry in found) == texts


def test_listing_the_vocabulary(published):
    entries = tokwright.audit(published("gpt2"), tokens=True).tokens
    assert [entry.id for entry in entries] == list(range(50257))
    assert (entries[447].text, entries[447].kind) == ("\\xe2\\x80", "byte")
    with pytest.raises(tokwright.TokwrightError, match="Give one of: word"):
        tokwright.audit(published("gpt2"), kind="verb")
