"""The added tokens of each family, in the order of their ids. Rank files do not hold them."""

from collections.abc import Iterable

from tokwright.spec import AddedToken

Tokens = list[AddedToken]


def _bars(names: str) -> list[str]:
    return [f"<|{name}|>" for name in names.split()]


def _numbered(stem: str, start: int, stop: int) -> list[str]:
    return [f"<|{stem}_{number}|>" for number in range(start, stop)]


def _from(first: int, names: Iterable[str], *, special: bool = True) -> Tokens:
    return [AddedToken(id_, name, special) for id_, name in enumerate(names, first)]


def gpt2() -> Tokens:
    return _from(50256, _bars("endoftext"))


def cl100k() -> Tokens:
    names = _bars("endoftext fim_prefix fim_middle fim_suffix")
    return _from(100257, names) + _from(100276, _bars("endofprompt"))


def o200k() -> Tokens:
    return _from(199999, _bars("endoftext")) + _from(200018, _bars("endofprompt"))


def gpt_neox() -> Tokens:
    runs = [AddedToken(50278 - n, " " * n, False, normalized=True) for n in range(24, 1, -1)]
    return _from(0, _bars("endoftext padding")) + runs


def llama3() -> Tokens:
    names = _bars("begin_of_text end_of_text") + _numbered("reserved_special_token", 0, 2)
    names += _bars("finetune_right_pad_id step_id start_header_id end_header_id eom_id eot_id")
    names += _bars("python_tag image") + _numbered("reserved_special_token", 2, 246)
    return _from(128000, names)


def llama4() -> Tokens:
    text, vision = "text_post_train_reserved_special_token", "vision_reserved_special_token"
    names = _bars("begin_of_text end_of_text fim_prefix fim_middle fim_suffix")
    names += _bars("header_start header_end eom eot step") + _numbered(text, 0, 6)
    names += _bars("python_start python_end finetune_right_pad") + _numbered(text, 8, 69)
    names += _bars("image_start image_end") + _numbered(vision, 0, 2)
    names += _bars("tile_x_separator tile_y_separator") + _numbered(vision, 2, 6)
    names += _bars(f"image {vision}_6 patch") + _numbered(vision, 7, 1048)
    names += _numbered("reasoning_reserved_special_token", 0, 8)
    names += _bars("reasoning_thinking_start reasoning_thinking_end")
    return _from(200000, names + _numbered("reserved_special_token", 0, 2048 - len(names)))


def qwen2(first: int = 151643) -> Tokens:
    return _from(first, _bars("endoftext im_start im_end"))


def qwen() -> Tokens:
    return qwen2() + _from(151646, _numbered("extra", 0, 205))


def qwen3(first: int = 151643) -> Tokens:
    special = _bars("object_ref_start object_ref_end box_start box_end quad_start quad_end")
    special += _bars("vision_start vision_end vision_pad image_pad video_pad")
    plain = ["<tool_call>", "</tool_call>"]
    plain += _bars("fim_prefix fim_middle fim_suffix fim_pad repo_name file_sep")
    plain += ["<tool_response>", "</tool_response>", "<think>", "</think>"]
    return qwen2(first) + _from(first + 3, special) + _from(first + 14, plain, special=False)


def qwen35() -> Tokens:
    speech = ["<tts_pad>", "<tts_text_bos>", "<tts_text_eod>", "<tts_text_bos_single>"]
    names = _bars("audio_start audio_end") + speech + _bars("audio_pad")
    return qwen3(248044) + _from(248070, names)


def deepseek_v3() -> Tokens:
    def wide(names: str) -> list[str]:
        return [f"<｜{name.replace('_', '▁')}｜>" for name in names.split()]

    holders = wide(" ".join(f"place_holder_no_{number}" for number in range(798)))
    chat = ["<think>", "</think>", *wide("fim_hole fim_begin fim_end User Assistant")]
    tools = wide(
        "tool_calls_begin tool_calls_end tool_call_begin tool_call_end tool_outputs_begin "
        "tool_outputs_end tool_output_begin tool_output_end tool_sep"
    )
    return [
        *_from(0, wide("begin_of_sentence end_of_sentence _pad_")),
        *_from(128000, holders),
        *_from(128798, chat, special=False),
        *_from(128805, _bars("EOT")),
        *_from(128806, tools, special=False),
    ]


def kimi_k2() -> Tokens:
    return [
        *_from(163584, ["[BOS]", "[EOS]", *_bars("im_end im_user im_assistant")]),
        *_from(163593, ["[EOT]", *_bars("im_system")]),
        *_from(163601, _bars("im_middle")),
        *_from(163838, ["[UNK]", "[PAD]"]),
    ]


def glm5() -> Tokens:
    names = [*_bars("endoftext"), "[MASK]", "[gMASK]", "[sMASK]", "<sop>", "<eop>"]
    names += _bars("system user assistant observation")
    for medium in ("image", "video", "audio", "transcription"):
        names += _bars(f"begin_of_{medium} end_of_{medium}")
    plain = _bars("code_prefix code_middle code_suffix")
    for tag in ("think", "tool_call", "tool_response", "arg_key", "arg_value"):
        plain += [f"<{tag}>", f"</{tag}>"]
    plain += ["/nothink", *_bars("begin_of_box end_of_box image video")]
    return _from(154820, names) + _from(154838, plain, special=False)


def tekken(count: int = 1000) -> Tokens:
    names = (
        "<unk> <s> </s> [INST] [/INST] [AVAILABLE_TOOLS] [/AVAILABLE_TOOLS] [TOOL_RESULTS] "
        "[/TOOL_RESULTS] [TOOL_CALLS] [IMG] <pad> [IMG_BREAK] [IMG_END] [PREFIX] [MIDDLE] "
        "[SUFFIX] [SYSTEM_PROMPT] [/SYSTEM_PROMPT] [TOOL_CONTENT]"
    )
    named = names.split()[:count]
    return _from(0, named + [f"<SPECIAL_{id_}>" for id_ in range(len(named), count)])


def whisper() -> Tokens:
    names = _bars(
        "endoftext startoftranscript en zh de es ru ko fr ja pt tr pl ca nl ar sv it id hi fi vi "
        "he uk el ms cs ro da hu ta no th ur hr bg lt la mi ml cy sk te fa lv bn sr az sl kn et "
        "mk br eu is hy ne mn bs kk sq sw gl mr pa si km sn yo so af oc ka be tg sd gu am yi lo "
        "uz fo ht ps tk nn mt sa lb my bo tl mg as tt haw ln ha ba jw su "
        "translate transcribe startoflm startofprev nospeech notimestamps"
    )
    return _from(50257, names + [f"<|{step * 0.02:.2f}|>" for step in range(1501)])
