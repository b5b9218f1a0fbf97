from tests.formats import toys


def test_convert_prints_what_it_wrote(cli, tmp_path):
    ranks = toys.save(tmp_path / "ranks", toys.rank_file())
    run = cli("convert", ranks, tmp_path / "out", "--to", "hf", "--family", "llama3")
    assert run.status == 0
    assert "base size 262, id space 518" in run.out
    assert "tokenizer_config.json" in run.out
    assert cli("encode", tmp_path / "out", " the").out == "259\n"


def test_a_difference_exits_with_1_and_wrong_usage_with_2(cli, tmp_path):
    cased = toys.save(tmp_path / "cased.json", toys.wordpiece(lowercase=False))
    refused = cli("convert", cased, tmp_path / "out", "--to", "gguf", "--json")
    assert (refused.status, refused.json["files"]) == (1, {})
    assert refused.json["causes"][0]["cause"] == "always-lowercased"
    assert "--allow-differences" in refused.err
    for to in ("tiktoken", "onnx"):
        assert cli("convert", cased, tmp_path / "out", "--to", to).status == 2
    allowed = cli("convert", cased, tmp_path / "out", "--to", "gguf", "--allow-differences")
    assert allowed.status == 0
    assert "always-lowercased" in allowed.out


def test_families_lists_every_alias(cli):
    names = "gpt2 r50k p50k cl100k o200k gpt-neox llama3 llama4 qwen2 qwen3 qwen3.5 deepseek-v3"
    table = cli("families").out
    facts = {family["name"]: family for family in cli("families", "--json").json["families"]}
    for name in [*names.split(), "kimi-k2", "glm-5", "tekken"]:
        assert f"\n{name} " in table
        assert facts[name]["patterns"] and facts[name]["download"]
    assert (facts["llama3"]["base_size"], facts["llama3"]["vocab_size"]) == (128_000, 128_256)
    assert len(facts["kimi-k2"]["added_tokens"]) == 256
