import json
import unicodedata

import pytest
import sentencepiece
import tokenizers

import tokwright
from tests import real
from tests.training import texts
from tests.training.texts import files, library, mixed, saved_model
from tokwright import TokwrightError, train
from tokwright.samples.hard import HARD_TEXTS
from tokwright.training.design import BYTE_PIECE_CHARACTERS

KINDS = {
    "bpe": ("bpe", {}),
    "wordpiece": ("wordpiece", {}),
    "unigram": ("unigram", {}),
    "sentencepiece-bpe": ("bpe", {"sentencepiece": True}),
}
LOSSLESS = ("bpe", "unigram", "sentencepiece-bpe")
COMMON_FILES = {"tokenizer.json", "tokenizer_config.json", "special_tokens_map.json"}


def train_kind(kind, corpus, out, **options):
    algorithm, own = KINDS[kind]
    return train(algorithm, corpus, out, **{"vocab_size": 900} | own | options)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    for kind in KINDS:
        train_kind(kind, mixed(), folder / kind)
    return folder


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({}, {}),
        ({"family": "gpt2", "min_frequency": 0}, {"min_frequency": 0}),
        ({"family": "deepseek-v3", "min_frequency": 30}, {"min_frequency": 30}),
        ({"pattern": r"\S+", "max_token_length": 7}, {"max_token_length": 7}),
        ({"lowercase": True, "max_token_length": 2}, {"max_token_length": 2}),
    ],
)
def test_bpe_equals_tokenizers(tmp_path, ours, theirs):
    corpus = [*mixed(), *HARD_TEXTS]
    train("bpe", corpus, tmp_path / "t", vocab_size=3000, **ours)
    expected = texts.model_from_tokenizers(tmp_path / "t", corpus, vocab_size=3000, **theirs)
    model = saved_model(tmp_path / "t")
    assert (model["merges"], model["vocab"]) == (expected["merges"], expected["vocab"])


@pytest.mark.parametrize("name", real.CORPORA)
def test_bpe_equals_tokenizers_on_real_text(tmp_path, data, name):
    corpus = [text[:3000] for text in real.corpus_texts(name)[:100]]
    train("bpe", corpus, tmp_path / "t", vocab_size=8000, sample_size=0)
    expected = texts.model_from_tokenizers(tmp_path / "t", corpus, vocab_size=8000)
    assert saved_model(tmp_path / "t")["merges"] == expected["merges"]


@pytest.mark.parametrize("kind", KINDS)
def test_the_folder_holds_the_files_of_its_kind_and_no_path(trained, kind):
    own = {"bpe": set(), "wordpiece": {"vocab.txt"}}.get(kind, {"tokenizer.model"})
    written = files(trained / kind)
    assert written.keys() == COMMON_FILES | own | {"tokenizer_report.json"}
    assert set(json.loads(written["tokenizer_report.json"])["artifacts"].values()) == written.keys()
    assert not any(str(trained).encode() in content for content in written.values())
    assert library(trained / kind).get_vocab_size() == 900


@pytest.mark.parametrize("kind", KINDS)
def test_another_run_writes_the_same_bytes(trained, tmp_path, kind):
    threads = 3 if kind in ("bpe", "wordpiece") else None
    train_kind(kind, iter(mixed()), tmp_path / "t", threads=threads)
    assert files(tmp_path / "t") == files(trained / kind)


@pytest.mark.parametrize("kind", KINDS)
def test_transformers_loads_it_as_it_is(trained, kind):
    loaded = pytest.importorskip("transformers").AutoTokenizer.from_pretrained(trained / kind)
    assert len(loaded) == 900
    assert (loaded.sep_token or loaded.eos_token) in ("[SEP]", "</s>", "<|endoftext|>")
    expected = library(trained / kind).encode_batch(mixed(1))
    assert loaded(mixed(1))["input_ids"] == [encoding.ids for encoding in expected]


@pytest.mark.parametrize("kind", KINDS)
def test_the_defaults_pass_the_audit(trained, kind):
    checks = tokwright.audit(trained / kind).to_dict()["checks"]
    assert [check for check in checks if check["status"] == "fail"] == []


@pytest.mark.parametrize("kind", KINDS)
def test_the_statistics_are_those_of_the_library(trained, kind):
    figures = json.loads((trained / kind / "tokenizer_report.json").read_bytes())["statistics"]
    encodings = library(trained / kind).encode_batch(mixed(), add_special_tokens=False)
    tokens = [token for encoding in encodings for token in encoding.tokens]
    assert figures["total_tokens_sampled"] == len(tokens)
    assert figures["avg_tokens_per_document"] == len(tokens) / figures["total_lines_sampled"]
    assert figures["avg_chars_per_token"] == sum(map(len, mixed())) / len(tokens)
    assert (figures["coverage_rate"], figures["unk_tokens_sampled"]) == (1, 0)
    assert len(figures["most_common_tokens"]) == 20
    assert all(tokens.count(one["token"]) == one["count"] for one in figures["most_common_tokens"])


@pytest.mark.parametrize("kind", LOSSLESS)
def test_hard_text_comes_back(trained, kind):
    tokenizer = tokwright.load(trained / kind)
    for text in (*HARD_TEXTS, "<0x41> <0xFF>"):
        if kind == "bpe" or "▁" not in text:
            assert tokenizer.decode(tokenizer.encode(text)) == text


def test_bytes_that_were_never_seen_come_back(tmp_path):
    result = train("bpe", ["abc abc"], tmp_path / "t")
    assert library(tmp_path / "t").decode(library(tmp_path / "t").encode("aZb").ids) == "aZb"
    assert result.vocab_size == 259
    assert "too small for 32,000 entries" in result.warnings[0]


@pytest.mark.parametrize("kind", ["bpe", "wordpiece"])
def test_a_long_run_of_one_letter_gives_a_tokenizer_that_loads(tmp_path, kind):
    result = train_kind(kind, ["a" * 100_000] * 2, tmp_path / "t")
    assert result.statistics.avg_chars_per_token > 2000
    assert 4096 <= len(result.longest_tokens[0]) < 8192
    assert tokwright.load(tmp_path / "t").vocab_size == result.vocab_size


def test_unigram_trained_on_ascii_spells_omega_in_both_files(tmp_path):
    train("unigram", texts.documents("eng"), tmp_path / "t", vocab_size=400)
    processor = sentencepiece.SentencePieceProcessor(str(tmp_path / "t/tokenizer.model"))
    assert processor.decode(processor.encode("Ω")) == "Ω"
    assert library(tmp_path / "t").decode(library(tmp_path / "t").encode("Ω").ids) == "Ω"


@pytest.mark.parametrize("kind", ["unigram", "sentencepiece-bpe"])
def test_sentencepiece_skips_no_document(tmp_path, kind):
    long_word = "".join(texts.documents("jpn", 900)).replace(" ", "").replace("\n", "")
    assert len(long_word) > 70_000
    result = train_kind(kind, [long_word, "▅ ▁" + " zq zqx" * 500], tmp_path / "t")
    pieces = library(tmp_path / "t").get_vocab()
    assert "▁zq" in pieces
    assert "日" in pieces
    assert result.sentencepiece.literal_space_marks == 1


def test_documents_on_which_the_two_files_differ_are_counted(trained):
    processor = sentencepiece.SentencePieceProcessor(str(trained / "unigram/tokenizer.model"))
    encodings = library(trained / "unigram").encode_batch(mixed(), add_special_tokens=False)
    pairs = zip(processor.encode(mixed()), encodings, strict=True)
    notes = json.loads((trained / "unigram/tokenizer_report.json").read_bytes())["sentencepiece"]
    assert notes["documents_that_differ"] == sum(ids != other.ids for ids, other in pairs)
    assert notes["documents_compared"] == len(mixed())


def test_wordpiece_ties_give_one_result(tmp_path):
    for run in range(12):
        train("wordpiece", ["ab ac ad ae af"], tmp_path / f"{run}", vocab_size=19, min_frequency=1)
    [result] = {(tmp_path / f"{run}/vocab.txt").read_bytes() for run in range(12)}
    assert result.split()[-2:] == [b"ab", b"ac"]


def test_wordpiece_has_the_layout_of_bert(trained):
    lines = (trained / "wordpiece/vocab.txt").read_text("utf-8").splitlines()
    tokenizer = library(trained / "wordpiece")
    assert lines[:5] == ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    assert tokenizer.get_vocab() == {piece: id_ for id_, piece in enumerate(lines)}
    pair = tokenizer.encode("a", "b")
    assert (pair.tokens, pair.type_ids) == (["[CLS]", "a", "[SEP]", "b", "[SEP]"], [0, 0, 0, 1, 1])
    assert tokenizer.decode(tokenizer.encode("babedi sotin").ids) == "babedi sotin"


def test_only_a_word_with_an_unseen_character_is_unknown(trained):
    seen = sorted(filter(str.isalnum, set(unicodedata.normalize("NFKC", "".join(mixed())))))
    words = [*seen, "".join(seen) * 4, "".join(reversed(seen)), "baΩ"]
    encodings = library(trained / "wordpiece").encode_batch(words)
    assert [word for word, one in zip(words, encodings, strict=True) if 1 in one.ids] == ["baΩ"]


@pytest.mark.parametrize("kind", KINDS)
def test_lowercasing_keeps_accents_and_voicing_marks(tmp_path, kind):
    assert train_kind(kind, ["CAFÉ ガス"] * 9, tmp_path / "t", lowercase=True).lowercase
    tokenizer = library(tmp_path / "t")
    assert tokenizer.decode(tokenizer.encode("Café ガス").ids) == "café ガス"


def test_wordpiece_compresses_as_well_as_tokenizers(trained):
    theirs = library(trained / "wordpiece")
    alphabet = [piece for piece in theirs.get_vocab() if len(piece.removeprefix("##")) == 1]
    fresh = tokenizers.Tokenizer(tokenizers.models.WordPiece(max_input_chars_per_word=10**6))
    fresh.normalizer, fresh.pre_tokenizer = theirs.normalizer, theirs.pre_tokenizer
    specials = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(alphabet)]
    trainer = tokenizers.trainers.WordPieceTrainer(
        vocab_size=900, min_frequency=2, special_tokens=specials, show_progress=False
    )
    fresh.train_from_iterator(mixed(), trainer)
    theirs.model = fresh.model
    expected = sum(map(len, theirs.encode_batch(mixed(1), add_special_tokens=False)))
    assert texts.token_count(trained / "wordpiece", mixed(1)) <= expected * 1.005


@pytest.mark.parametrize("kind", ["unigram", "sentencepiece-bpe"])
def test_sentencepiece_compresses_as_well_as_when_used_directly(trained, tmp_path, kind):
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(mixed()),
        model_prefix=str(tmp_path / "tokenizer"),
        model_type=KINDS[kind][0],
        vocab_size=900,
        required_chars=BYTE_PIECE_CHARACTERS if kind == "unigram" else "",
        byte_fallback=True,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        allow_whitespace_only_pieces=True,
        minloglevel=2,
    )
    ours, theirs = (
        sentencepiece.SentencePieceProcessor(str(folder / "tokenizer.model")).encode(mixed(1))
        for folder in (trained / kind, tmp_path)
    )
    assert sum(map(len, ours)) <= sum(map(len, theirs)) * 1.005


def test_the_default_split_keeps_marks_with_their_letters(trained):
    assert len(library(trained / "bpe").pre_tokenizer.pre_tokenize_str("हिन्दी")) == 1


def test_special_tokens_roles_slots_and_chat_template(tmp_path):
    transformers = pytest.importorskip("transformers")
    result = train(
        "bpe",
        [*mixed(), *["<s> END"] * 99],
        tmp_path / "t",
        vocab_size=600,
        pattern=r"\S+",
        special_tokens=["<s>", "<|user|>"],
        eos="END",
        pad="<pad>",
        reserved=2,
        chat_template="{% for m in messages %}<|user|>{{ m.content }}END{% endfor %}",
    )
    loaded = transformers.AutoTokenizer.from_pretrained(tmp_path / "t")
    assert (loaded.bos_token, loaded.eos_token, loaded.pad_token) == ("<s>", "END", "<pad>")
    assert (result.num_special_tokens, len(loaded), loaded("")["input_ids"]) == (6, 600, [0])
    assert "<|user|>" in loaded.all_special_tokens
    chat = loaded.apply_chat_template([{"role": "user", "content": ""}], return_dict=False)
    assert loaded.convert_ids_to_tokens(chat) == ["<|user|>", "END"]
    assert not {"END", "<s>"} & set(map("".join, saved_model(tmp_path / "t")["merges"]))


def test_a_chat_template_comes_from_a_file_with_the_tags_of_transformers(tmp_path):
    text = "{% for m in messages %}{%- generation %}a{% endgeneration %}{% break %}{% endfor %}"
    (tmp_path / "chat.jinja").write_text(text, "utf-8-sig")
    train("bpe", ["ab"], tmp_path / "t", chat_template=tmp_path / "chat.jinja")
    assert (tmp_path / "t/chat_template.jinja").read_text("utf-8") == text


@pytest.mark.parametrize(
    ("algorithm", "name"),
    [
        ("bpe", "smollm2"),
        ("bpe", "roberta"),
        ("bpe", "llama3"),
        ("bpe", "mistral-v1"),
        ("wordpiece", "bert-uncased"),
        ("unigram", "t5"),
    ],
)
def test_like_takes_the_pipeline_and_special_tokens(tmp_path, published, algorithm, name):
    model = published(name)
    assert train(algorithm, mixed(), tmp_path / "t", like=model, vocab_size=900).vocab_size == 900
    new = tokwright.load(tmp_path / "t")
    assert {t.content for t in new.spec.added_tokens} == {
        t.content for t in model.spec.added_tokens
    }
    assert new.spec.chat_template == model.spec.chat_template
    assert model.spec.roles.items() <= new.spec.roles.items()
    for text in ("ｂａ  de", "bade sotin 12"):
        assert new.decode(new.encode(text)) == model.decode(model.encode(text))
    assert texts.template(new) == texts.template(model)


@pytest.mark.parametrize("kind", ["bpe", "wordpiece", "unigram"])
def test_several_sizes_equal_runs_of_their_own(tmp_path, kind):
    result = train_kind(kind, mixed(), tmp_path / "all", vocab_size="800,500")
    train_kind(kind, mixed(), tmp_path / "one", vocab_size=500, holdout=0.05)
    assert saved_model(tmp_path / "all/500") == saved_model(tmp_path / "one")
    small, large = result.sizes
    assert small.holdout.avg_chars_per_token < large.holdout.avg_chars_per_token


def test_the_report_shows_byte_level_tokens_as_text(tmp_path):
    result = train("bpe", ["日本語 日本語"] * 3, tmp_path / "t")
    assert result.longest_tokens[:2] == [" 日本語", "日本語"]
    assert {one.text for one in result.statistics.most_common_tokens} == {" 日本語", "日本語"}


def test_the_curve_ends_at_the_measured_compression(trained):
    report = json.loads((trained / "bpe/tokenizer_report.json").read_bytes())
    assert report["curve"][0] == {"vocab_size": 257, "bytes_per_token": 1}
    assert report["curve"][-1]["bytes_per_token"] == report["statistics"]["bytes_per_token"]


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("bpe", {"vocab_size": 200}, "alphabet is larger"),
        ("wordpiece", {"vocab_size": 50}, "alphabet is larger"),
        ("unigram", {"vocab_size": 270}, "alphabet is larger"),
        ("bpe", {"vocab_size": "32,000"}, "Write it as 32000"),
        ("bpe", {"vocab_size": 10**9}, "--vocab-size"),
        ("bpe", {"pattern": "(a"}, "cannot"),
        ("bpe", {"family": "nope"}, "no family"),
        ("bpe", {"special_tokens": ["a"]}, "cannot be a special token"),
        ("bpe", {"chat_template": "{{ a }}\n{% for %}"}, "line 2, is not Jinja"),
        ("bpe", {"chat_template": "chat.jinja"}, "holds no Jinja tag"),
        ("wordpiece", {"unk": "none"}, "needs an unknown"),
        ("wordpiece", {"family": "gpt2"}, "does not go with"),
        ("unigram", {"max_token_length": 600}, "from 1 to 512"),
        ("unigram", {"min_frequency": 3}, "does not go with"),
    ],
)
def test_a_bad_request_is_explained_and_writes_nothing(tmp_path, kind, options, message):
    with pytest.raises(TokwrightError, match=message):
        train_kind(kind, mixed(), tmp_path / "t", **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("kind", KINDS)
def test_empty_documents_are_refused(tmp_path, kind):
    with pytest.raises(TokwrightError, match="nothing to learn"):
        train_kind(kind, ["", ""], tmp_path / "t")


def test_an_output_is_replaced_only_by_force_and_then_wholly(tmp_path):
    train_kind("wordpiece", mixed(), tmp_path / "t")
    (tmp_path / "t/notes.md").write_text("mine")
    before = files(tmp_path / "t")
    with pytest.raises(TokwrightError, match="already exists"):
        train_kind("bpe", mixed(), tmp_path / "t")
    assert files(tmp_path / "t") == before
    train_kind("bpe", mixed(), tmp_path / "t", force=True)
    assert files(tmp_path / "t").keys() == before.keys() - {"vocab.txt"}
