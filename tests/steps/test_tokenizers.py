"""Tokenizer files become the keys of a GGUF. In tests/interop/, llama.cpp judges them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from fixtures.computed import factors, write_peft
from fixtures.pretrained import (BYTE_LEVEL, LAYER, PIECES, ROWS, WIDTH, added, bpe, byte_fallback,
                                 keys_of, sentencepiece, template, untranslated, write_decoder,
                                 write_files)
from support import run

JSON, SETTINGS, MODEL = "tokenizer.json", "tokenizer_config.json", "tokenizer.model"
NAMED = "additional_chat_templates/"
ENDS = {"bos_token": "<s>", "eos_token": {"content": "</s>"}}
LLAMA3 = (r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
          r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+")


def keys_for(files, options="", **config):
    shutil.rmtree("m", ignore_errors=True)
    write_decoder("m", files=files, **config)
    return keys_of("m", options)


def split(pattern, **members):
    return {"type": "Sequence", "pretokenizers": [
        {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", **members},
        {**BYTE_LEVEL, "use_regex": False}]}


def pads(start):
    return [f"[PAD{number}]" for number in range(start, ROWS)]


def test_byte_level_bpe_has_one_token_for_each_row():
    more = [added(6, "<s>"), added(7, "</s>"), added(9, "<|call|>", False), added(10, "x▁y", False)]
    keys = keys_for({JSON: bpe(merges=[["a", "b"], ["a b", "c"]], added_tokens=more),
                     SETTINGS: ENDS})
    assert keys["tokens"] == [*"abcĠ", "ab", "abc", "<s>", "</s>", "[PAD8]", "<|call|>", "x y",
                              "[PAD11]"]
    assert keys["token_type"] == [1] * 6 + [3, 3, 5, 3, 4, 5]
    assert keys["merges"] == ["a b", "aĠb c"]
    assert [keys[name] for name in ("model", "pre", "bos_token_id", "eos_token_id")] == [
        "gpt2", "gpt-2", 6, 7]


@pytest.mark.parametrize("stages, model, name", [
    (split(LLAMA3), {"ignore_merges": True}, "llama-bpe"),
    (split(LLAMA3, behavior="Removed", invert=True), {}, "dbrx"),
    (split(LLAMA3.replace("{1,3}", "")), {}, "qwen2"),
    ({"type": "Sequence", "pretokenizers": [{"type": "Digits", "individual_digits": True},
                                            BYTE_LEVEL]}, {}, "smollm"),
])
def test_the_pattern_tells_the_pre_tokenizer(stages, model, name):
    assert keys_for({JSON: bpe(pre_tokenizer=stages, model=model)})["pre"] == name


def test_pre_names_an_unknown_pre_tokenizer():
    write_decoder("m", files={JSON: bpe(pre_tokenizer=split(r"\w+"))})
    assert r"unknown (\w+); -o pre=NAME" in untranslated("m")
    assert keys_of("m", "pre=falcon")["pre"] == "falcon"
    Path("keys.gguf").rename("m.gguf")
    assert keys_of("m.gguf", "pre=olmo")["pre"] == "olmo"


def test_older_files_give_the_same_keys_however_they_were_saved():
    new = keys_for({JSON: bpe(), SETTINGS: ENDS, "chat_template.jinja": "a\nb\n"})
    old = keys_for({"vocab.json": json.dumps(bpe()["model"]["vocab"]).encode("utf-16"),
                    "merges.txt": "\ufeff#version: 0.2\r\na b\r\nab c\r\n",
                    "special_tokens_map.json": ENDS, "chat_template.jinja": "\ufeffa\r\nb\r\n",
                    SETTINGS: {"tokenizer_class": "GPT2Tokenizer", "model_max_length": 10 ** 30,
                               "added_tokens_decoder": {6: added(6, "<s>"), 7: added(7, "</s>")}}})
    assert old == new


def test_sentencepiece_keeps_its_scores():
    keys = keys_for({MODEL: sentencepiece(space_first=False), "added_tokens.json": {"new": 10},
                     JSON: byte_fallback(added_tokens=[added(1, "<s>"), added(9, "<more>")]),
                     SETTINGS: {**ENDS, "add_prefix_space": True}})
    assert keys["tokens"] == [text for text, _, _ in PIECES] + ["<more>", "new", *pads(11)]
    assert keys["scores"] == [score for _, score, _ in PIECES] + [-1000, -1000, -10000]
    assert keys["token_type"] == [kind for _, _, kind in PIECES] + [3, 4, 5]
    assert keys["model"] == "llama" and keys["add_space_prefix"] and keys["add_bos_token"]
    assert not keys_for({MODEL: sentencepiece(space_first=False)})["add_space_prefix"]


def test_with_byte_fallback_an_earlier_merge_scores_higher():
    keys = keys_for({JSON: byte_fallback(normalizer={"type": "Prepend", "prepend": "▁"})})
    scores = dict(zip(keys["tokens"], keys["scores"]))
    assert scores["ab"] > scores["▁a"] > scores["▁ab"] > scores["a"]
    assert keys["token_type"][:2] == [6, 1] and keys["add_space_prefix"] and "merges" not in keys


def test_wordpiece_marks_where_words_start():
    words = "[PAD] [UNK] [CLS] [SEP] [MASK] play ##ing".split()
    model = {"type": "WordPiece", "continuing_subword_prefix": "##"}
    for files in ({"vocab.txt": "\r\n".join(words)},
                  {JSON: bpe(" ".join(words), [], model=model, pre_tokenizer=None,
                             normalizer={"type": "BertNormalizer", "lowercase": True},
                             added_tokens=[added(*each) for each in enumerate(words[:5])])}):
        keys = keys_for(files)
        assert keys["tokens"] == [*words[:5], "▁play", "ing", *pads(7)]
        assert [keys[f"{role}_token_id"] for role in ("bos", "seperator", "unknown")] == [2, 3, 1]
        assert keys["model"] == "bert" and keys["normalizer.lowercase"] and keys["add_eos_token"]


@pytest.mark.parametrize("processor, settings, wanted", [
    (template("<s>", "A"), {"add_bos_token": False}, [True, False]),
    (template("A", "</s>"), {}, [False, True]),
    (BYTE_LEVEL, {"add_bos_token": True}, [False, False]),
    (None, {"add_bos_token": True}, [True, False]),
])
def test_the_ends_of_a_text_are_those_of_transformers(processor, settings, wanted):
    keys = keys_for({JSON: bpe(post_processor=processor), SETTINGS: {**ENDS, **settings}})
    assert [keys["add_bos_token"], keys["add_eos_token"]] == wanted


def test_the_tokenizer_overrules_the_configuration():
    keys = keys_for({JSON: bpe(), SETTINGS: {"eos_token": "</s>"}},
                    eos_token_id=1, bos_token_id=[2, 3], pad_token_id=ROWS)
    assert (keys["eos_token_id"], keys["bos_token_id"]) == (7, 2) and "padding_token_id" not in keys


@pytest.mark.parametrize("folder, strips, name", [
    ("tuned", True, "tuned (Phi-3)"), ("my-PHI-3", True, "my-PHI-3"),
    ("Phi3-not-phi-3.5", False, "Phi 3-not-phi 3.5")])
def test_the_name_says_phi3_only_where_its_rule_for_spaces_is_right(folder, strips, name):
    end = {**added(9, "<|endoftext|>"), "rstrip": strips}
    write_decoder(folder, model_type="phi3",
                  files={MODEL: sentencepiece(), SETTINGS: {"added_tokens_decoder": {9: end}}})
    assert keys_of(folder)["general.name"] == name


def test_chat_templates():
    listed = {"chat_template": [{"name": "default", "template": "a"},
                                {"name": "tool use", "template": "b"}]}
    keys = keys_for({JSON: bpe(), SETTINGS: listed})
    assert (keys["tokenizer.chat_template"], keys["tokenizer.chat_template.tool_use"]) == ("a", "b")
    assert keys["tokenizer.chat_templates"] == ["tool_use"]
    keys = keys_for({JSON: bpe(), SETTINGS: listed, "chat_template.jinja": "c",
                     NAMED + "rag.jinja": "d"})
    assert (keys["tokenizer.chat_template"], keys["tokenizer.chat_template.rag"]) == ("c", "d")
    keys = keys_for({JSON: bpe(), "chat_template.json": {"chat_template": "e"}})
    assert keys["tokenizer.chat_template"] == "e"


def test_an_added_token_without_a_row_is_left_out_with_a_note():
    write_decoder("m", files={JSON: bpe(added_tokens=[added(ROWS, "<image>")])})
    assert "left out: '<image>'" in run("convert", "m", "m.gguf").stderr


@pytest.mark.parametrize("files, words", [
    ({}, "there is no tokenizer.json"),
    ({JSON: ""}, "tokenizer.json: it is empty"),
    ({JSON: json.dumps(bpe())[:-30]}, "tokenizer.json: "),
    ({JSON: bpe(model={"type": "Unigram", "vocab": [["a", 0]]})}, "Unigram"),
    ({JSON: bpe(pre_tokenizer=None)}, "neither byte-level BPE"),
    ({JSON: bpe(normalizer={"type": "NFKC"})}, "no normalizer 'NFKC'"),
    ({JSON: bpe(pre_tokenizer={**BYTE_LEVEL, "add_prefix_space": True})}, "-o pre=NAME"),
    ({JSON: bpe(model={"vocab": {"a": 2 ** 62}})}, "the embedding has only 12 rows"),
    ({JSON: bpe(merges=[["a", "b", "c"]])}, "3 parts"),
    ({JSON: bpe(merges=["ab"])}, "'ab' is not two parts"),
    ({JSON: bpe(merges=[])}, "no merges"),
    ({JSON: bpe(added_tokens=[added(7, "a")])}, "has 'a' twice"),
    ({JSON: bpe(added_tokens=[{"id": "7"}])}, "lacks its text or its id"),
    ({JSON: bpe(post_processor=template("<s>", "<s>", "A"))}, "the second there"),
    ({JSON: bpe(decoder="x" * (17 << 20))}, "over the limit of 16 MiB"),
    ({"vocab.json": {"a": 0}, "merges.txt": "a a"}, "-o pre=NAME"),
    ({"vocab.txt": b"a\n\xff\xff\n"}, "vocab.txt: "),
    ({MODEL: sentencepiece()[:-9]}, "tokenizer.model: it is no SentencePiece model"),
    ({MODEL: "IQ== 0\nIg== 1\n"}, "tokenizer.model: it is no SentencePiece model"),
    ({MODEL: sentencepiece(algorithm=1)}, "Unigram"),
    ({MODEL: sentencepiece([("a", 0, 9)])}, "piece 0 is malformed"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_tokenizer_that_llama_cpp_would_not_follow_is_refused(files, words):
    write_decoder("m", files=files)
    message = untranslated("m")
    assert words in message and "noconfig" in message


@pytest.mark.parametrize("name", [JSON, MODEL, "chat_template.jinja"])
def test_a_huge_file_is_refused_unread(name):
    write_decoder("m", files={})
    with open(Path("m", name), "wb") as file:
        file.truncate(1 << 40)
    message = untranslated("m")
    assert name in message and "limit" in message


# ---- An adapter's tokenizer, on a GGUF ---------------------------------------------------------

def grown_adapter(files, rows=ROWS + 2):
    query, _ = factors(np.random.default_rng(1), LAYER + "self_attn.q_proj", WIDTH, WIDTH)
    table = np.ones((rows, WIDTH), "f4")
    write_peft("adapter", {**query, "model.embed_tokens.weight": table, "lm_head.weight": table},
               modules_to_save=["embed_tokens", "lm_head"])
    write_files("adapter", files)


def test_added_tokens_join_the_vocabulary_that_a_gguf_has():
    before = keys_for({MODEL: sentencepiece(), SETTINGS: {**ENDS, "chat_template": "old"}})
    Path("keys.gguf").rename("base.gguf")
    grown_adapter({SETTINGS: {"eos_token": "<|end|>"}, "chat_template.jinja": "new", JSON: bpe(
        " ".join(text for text, _, _ in PIECES), model={"byte_fallback": True}, pre_tokenizer=None,
        post_processor=template("<s>", "A"), added_tokens=[added(1, "<s>"), added(12, "<|end|>")])})
    after = keys_of("base.gguf", "lora=adapter")
    assert after == {**before, "tokens": before["tokens"] + ["<|end|>", "[PAD13]"],
                     "scores": before["scores"] + [-1000, -10000], "add_sep_token": False,
                     "token_type": before["token_type"] + [3, 5], "eos_token_id": 12,
                     "tokenizer.chat_template": "new", "llama.vocab_size": ROWS + 2}


@pytest.mark.parametrize("source", ["m", "base.gguf"])
def test_an_adapter_s_templates_replace_all_of_the_model_s(source):
    keys_for({JSON: bpe(), "chat_template.jinja": "old", NAMED + "tool_use.jinja": "old tools"})
    Path("keys.gguf").rename("base.gguf")

    def templates(files):
        grown_adapter(files, ROWS)
        return {name.removeprefix("tokenizer.chat_"): value
                for name, value in keys_of(source, "lora=adapter").items() if "chat_" in name}

    assert templates({}) == {
        "template": "old", "template.tool_use": "old tools", "templates": ["tool_use"]}
    assert templates({"chat_template.jinja": "new"}) == {"template": "new"}
    assert templates({"chat_template.jinja": "new", NAMED + "rag.jinja": "new sources"}) == {
        "template": "new", "template.rag": "new sources", "templates": ["rag"]}


def test_another_vocabulary_replaces_that_of_a_gguf():
    keys_for({JSON: bpe()})
    Path("keys.gguf").rename("base.gguf")
    grown_adapter({JSON: bpe("x y xy", ["x y"])})
    keys = keys_of("base.gguf", "lora=adapter")
    assert keys["tokens"][:5] == ["x", "y", "xy", "<s>", "</s>"] and keys["merges"] == ["x y"]


def test_files_beside_a_gguf_are_not_its_tokenizer():
    before = keys_for({JSON: bpe()})
    Path("keys.gguf").rename("base.gguf")
    write_files(".", {JSON: bpe("x y xy", ["x y"]), "config.json": {"model_type": "gpt2"}})
    grown_adapter({})
    tokens = keys_of("base.gguf", "lora=adapter")["tokens"]
    assert tokens == before["tokens"] + ["[PAD12]", "[PAD13]"]
