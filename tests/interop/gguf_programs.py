"""Models for check_gguf.py, and what transformers makes of them. Usage: FUNCTION WORD...

Beside each model or adapter NAME lies NAME.json, with the tokens of TEXTS and the logits that
follow PROMPT.
"""

import io
import json
import sys
from pathlib import Path
from typing import Any

import peft
import sentencepiece
import tokenizers
import torch
import transformers
from huggingface_hub import snapshot_download
from tokenizers import decoders, models, normalizers, pre_tokenizers, processors, trainers
from transformers import AutoConfig, AutoModel, AutoModelForCausalLM, AutoTokenizer

PROMPT = "The quick model reads 12345 bytes, and then it's done with all of them."
TEXTS = [PROMPT, "two  spaces,   three and a tab\tthen\n\nlines \r\n",
         "I'LL say don't, WE'VE 1,000,000.5", "naïve café Ünïcödé ß 日本語 русский 🙂👍🏽",
         "x=f(a[0])->{b};//c ...!!! CamelCase snake_case", "7"]
CORPUS = [*TEXTS[:3] * 20, *Path(json.__file__).read_text().splitlines()]
NEW_TOKENS = ["<|tool|>", "zorblat"]

CONTRACTION, LEAD = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)", r"[^\r\n\p{L}\p{N}]?"
UPPER, LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
SYMBOLS, SPACES = r" ?[^\s\p{L}\p{N}]+[\r\n]*", r"\s*[\r\n]+|\s+(?!\S)|\s+"
PATTERNS = {
    "llama3": [CONTRACTION, LEAD + r"\p{L}+", r"\p{N}{1,3}", SYMBOLS],
    "qwen2": [CONTRACTION, LEAD + r"\p{L}+", r"\p{N}", SYMBOLS],
    "qwen35": [CONTRACTION, LEAD + r"[\p{L}\p{M}]+", r"\p{N}", r" ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*"],
    "o200k": [f"{LEAD}{UPPER}*{LOWER}+{CONTRACTION}?", f"{LEAD}{UPPER}+{LOWER}*{CONTRACTION}?",
              r"\p{N}{1,3}", r" ?[^\s\p{L}\p{N}]+[\r\n/]*"],
    "tekken": [f"{LEAD}{UPPER}*{LOWER}+", f"{LEAD}{UPPER}+{LOWER}*", r"\p{N}",
               r" ?[^\s\p{L}\p{N}]+[\r\n/]*"],
}

VOCABULARY = 640  # more than any of the tokenizers has
SMALL = {"vocab_size": VOCABULARY, "hidden_size": 64, "intermediate_size": 96,
         "num_hidden_layers": 2, "num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 32,
         "max_position_embeddings": 512, "bos_token_id": None, "eos_token_id": None,
         "pad_token_id": None}
EXPERTS = {"num_experts_per_tok": 2, "moe_intermediate_size": 32}
GEMMA = {"query_pre_attn_scalar": 32, "sliding_window": 8}
GEMMA4 = {"sliding_window": 8, "num_hidden_layers": 4, "global_head_dim": 64,
          "layer_types": ["sliding_attention", "full_attention"] * 2,
          "vocab_size_per_layer_input": VOCABULARY}
LINEAR = {"num_hidden_layers": 4, "linear_key_head_dim": 32, "linear_value_head_dim": 32,
          "linear_num_key_heads": 2, "linear_num_value_heads": 6,
          "rope_parameters": {"rope_theta": 1e4, "partial_rotary_factor": 0.25,
                              "mrope_section": [2, 1, 1]}}
YARN = {"rope_type": "yarn", "rope_theta": 1e4, "factor": 4.0,
        "original_max_position_embeddings": 128}
SECTIONS = {"rope_parameters": {"rope_type": "default", "rope_theta": 1e4,
                                "mrope_section": [6, 5, 5]}}
TOWER = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1,
         "num_attention_heads": 2}
QWEN_TOWER = {"hidden_size": 16, "intermediate_size": 16, "depth": 1, "num_heads": 2,
              "out_hidden_size": 64}

# name: the tokenizer, the model_type and its settings, then perhaps a wrapper and its tower
FAMILIES: dict[str, tuple[Any, ...]] = {
    "llama": ("llama3", "llama", {"attention_bias": True, "rope_parameters": {
        "rope_type": "llama3", "rope_theta": 1e4, "factor": 8.0, "low_freq_factor": 1.0,
        "high_freq_factor": 4.0, "original_max_position_embeddings": 32}}),
    "mistral": ("sentencepiece", "mistral", {"sliding_window": None}),
    "mixtral": ("fallback", "mixtral", {"num_local_experts": 4, "num_experts_per_tok": 2}),
    "mistral3": ("tekken", "ministral3", {"rope_parameters": {
        **YARN, "mscale": 1.0, "mscale_all_dim": 1.0, "llama_4_scaling_beta": 0.1}},
        "mistral3", {**TOWER, "model_type": "pixtral", "head_dim": 8}),
    "qwen2": ("qwen2", "qwen2", {"head_dim": 16,
                                 "rope_parameters": {**YARN, "attention_factor": 1.4}}),
    "qwen2-vl": ("qwen2", "qwen2_5_vl_text", {**SECTIONS, "hidden_size": 128}, "qwen2_5_vl",
                 QWEN_TOWER),
    "qwen3": ("qwen2", "qwen3", {"tie_word_embeddings": True, "rope_parameters": YARN}),
    "qwen3-vl": ("qwen2", "qwen3_vl_text", SECTIONS, "qwen3_vl",
                 {**QWEN_TOWER, "deepstack_visual_indexes": [0]}),
    "qwen3-moe": ("qwen2", "qwen3_moe", {**EXPERTS, "num_experts": 11, "norm_topk_prob": True}),
    "qwen3-vl-moe": ("qwen2", "qwen3_vl_moe_text", {**SECTIONS, **EXPERTS, "num_experts": 4},
                     "qwen3_vl_moe", {**QWEN_TOWER, "deepstack_visual_indexes": [0]}),
    "qwen35": ("qwen35", "qwen3_5_text", LINEAR, "qwen3_5", QWEN_TOWER),
    "qwen35-moe": ("qwen35", "qwen3_5_moe_text", {**LINEAR, **EXPERTS, "num_experts": 4,
                                                  "shared_expert_intermediate_size": 32}),
    "gemma2": ("gemma", "gemma2", GEMMA),
    "gemma3": ("gemma", "gemma3_text", {**GEMMA, "num_hidden_layers": 3,
                                        "sliding_window_pattern": 3}, "gemma3", TOWER),
    "gemma4": ("gemma4", "gemma4_text", {**GEMMA4, "hidden_size_per_layer_input": 32,
                                         "num_kv_shared_layers": 2, "use_double_wide_mlp": True}),
    "gemma4-moe": ("gemma4", "gemma4_text", {
        **GEMMA4, "hidden_size_per_layer_input": 0, "enable_moe_block": True, "num_experts": 4,
        "top_k_experts": 2, "moe_intermediate_size": 32, "attention_k_eq_v": True,
        "num_global_key_value_heads": 1, "pad_token_id": 0}, "gemma4", None),
    "phi3": ("sentencepiece", "phi3", {
        "head_dim": 16, "original_max_position_embeddings": 256, "rope_parameters": {
            "rope_type": "longrope", "rope_theta": 1e4, "partial_rotary_factor": 0.75,
            "short_factor": [1, 1.5, 2, 2, 3, 4], "long_factor": [2, 3, 4, 5, 6, 7]}}),
    "gpt-oss": ("o200k", "gpt_oss", {"num_local_experts": 4, "num_experts_per_tok": 2,
                                     "head_dim": 64, "sliding_window": 8,
                                     "max_position_embeddings": 131072}),
}


def save_fast(folder: str, tokenizer: tokenizers.Tokenizer, adds_bos: bool) -> None:
    if adds_bos:
        tokenizer.post_processor = processors.TemplateProcessing(
            single="<s> $A", special_tokens=[("<s>", tokenizer.token_to_id("<s>"))])
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, bos_token="<s>",
                                         eos_token="</s>").save_pretrained(folder)


def byte_level(folder: str, pattern: str) -> None:
    tokenizer = tokenizers.Tokenizer(models.BPE(ignore_merges=pattern in ("llama3", "tekken")))
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([
        pre_tokenizers.Split(tokenizers.Regex("|".join([*PATTERNS[pattern], SPACES])), "isolated"),
        pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)])
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.train_from_iterator(CORPUS, trainers.BpeTrainer(
        vocab_size=600, initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), show_progress=False))
    tokenizer.add_special_tokens(["<s>", "</s>"])
    save_fast(folder, tokenizer, pattern in ("llama3", "tekken"))


def byte_fallback(folder: str, space_first: bool) -> None:
    trained = tokenizers.Tokenizer(models.BPE())
    trained.pre_tokenizer = pre_tokenizers.Metaspace()
    trained.train_from_iterator([line.replace("\n", " ") for line in CORPUS], trainers.BpeTrainer(
        vocab_size=600, show_progress=False,
        special_tokens=["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]))
    model = json.loads(trained.to_str())["model"]
    tokenizer = tokenizers.Tokenizer(models.BPE(model["vocab"], list(map(tuple, model["merges"])),
                                                unk_token="<unk>", byte_fallback=True))
    tokenizer.normalizer = normalizers.Sequence(
        [normalizers.Prepend("▁")] * space_first + [normalizers.Replace(" ", "▁")])
    tokenizer.add_special_tokens(["<unk>", "<s>", "</s>"])
    save_fast(folder, tokenizer, True)


def sentence_pieces(folder: str, gemma: bool) -> None:
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(CORPUS), model_writer=model, vocab_size=600, model_type="bpe",
        byte_fallback=True, normalization_rule_name="identity", remove_extra_whitespaces=False,
        add_dummy_prefix=not gemma, minloglevel=2, num_threads=1, pad_id=3,
        control_symbols=["<mask>"])
    Path(folder, "tokenizer.model").write_bytes(model.getvalue())
    Path(folder, "tokenizer_config.json").write_text(json.dumps({
        "tokenizer_class": "GemmaTokenizer" if gemma else "LlamaTokenizer", "add_bos_token": True,
        "bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"}))


def write_tokenizer(folder: str, kind: str) -> None:
    if kind in PATTERNS:
        byte_level(folder, kind)
    elif kind in ("fallback", "gemma4"):
        byte_fallback(folder, kind == "fallback")
    else:
        sentence_pieces(folder, kind == "gemma")


def record(name: str, model: Any, tokenizer: Any, texts: list[str] = TEXTS) -> None:
    output = model.eval()(input_ids=torch.tensor([tokenizer(PROMPT).input_ids]))
    values = output.logits[0, -1] if "logits" in output else output.last_hidden_state[0].mean(0)
    Path(f"{name}.json").write_text(json.dumps({
        "prompt": PROMPT, "values": values.tolist(),
        "tokens": {text: tokenizer(text).input_ids for text in texts}}))


def adapt(name: str, model: Any, tokenizer: Any, texts: list[str] = TEXTS, noise: float = 0.05,
          **settings: Any) -> None:
    adapted = peft.get_peft_model(model, peft.LoraConfig(r=4, lora_alpha=8, **settings))
    for parameter in adapted.parameters():
        if parameter.requires_grad:
            parameter += noise * torch.randn_like(parameter)
    adapted.save_pretrained(name)
    record(name, adapted, tokenizer, texts)


def tiny_model(kind: str, settings: dict[str, Any], *wrapper: Any) -> Any:
    config = AutoConfig.for_model(kind, **{**SMALL, **settings})
    if not wrapper:
        return AutoModelForCausalLM.from_config(config)
    config = AutoConfig.for_model(wrapper[0], text_config=config.to_dict(),
                                  vision_config=wrapper[1])
    return transformers.AutoModelForImageTextToText.from_config(config)


def tiny(*names: str) -> None:
    """Every value is moved, norms and biases too, so that a tensor in the wrong place shows."""
    for name in names or FAMILIES:
        torch.manual_seed(1)
        model = tiny_model(*FAMILIES[name][1:])
        for value in model.state_dict().values():
            value += 0.1 * torch.randn_like(value)
        model.save_pretrained(name)
        write_tokenizer(name, FAMILIES[name][0])
        fast = FAMILIES[name][0] not in ("sentencepiece", "gemma")
        settings = json.loads(Path(name, "tokenizer_config.json").read_text())
        loader = getattr(transformers, settings["tokenizer_class"])
        tokenizer = loader.from_pretrained(name)
        texts = TEXTS + [" space first", "a</s>b <s>"] * (fast and name != "mixtral")
        record(name, model, tokenizer, texts)
        adapt(f"{name}-lora", model, tokenizer, texts, target_modules="all-linear")


def pretrained() -> None:
    for name, repository, loader in [
            ("smollm2", "HuggingFaceTB/SmolLM2-135M-Instruct", AutoModelForCausalLM),
            ("distilgpt2", "distilbert/distilgpt2", AutoModelForCausalLM),
            ("minilm", "sentence-transformers/all-MiniLM-L6-v2", AutoModel)]:
        torch.manual_seed(1)
        Path(name).symlink_to(snapshot_download(
            repository, allow_patterns=["*.json", "*.txt", "model.safetensors"]))
        model = loader.from_pretrained(name, dtype=torch.float32)
        tokenizer = AutoTokenizer.from_pretrained(name)
        record(name, model, tokenizer, [*TEXTS, f" a{tokenizer.all_special_tokens[0]}b"])
        adapt(f"{name}-lora", model, tokenizer, noise=0.02, target_modules="all-linear")


def with_new_tokens(*names: str) -> None:
    for name in names:
        torch.manual_seed(1)
        model = AutoModelForCausalLM.from_pretrained(name)
        tokenizer = AutoTokenizer.from_pretrained(name)
        tokenizer.add_tokens([f"<filler{i}>" for i in range(VOCABULARY - len(tokenizer))])
        tokenizer.add_special_tokens({"eos_token": NEW_TOKENS[0]})
        tokenizer.add_tokens(tokenizers.AddedToken(NEW_TOKENS[1], normalized=False))
        tokenizer.chat_template = "{{ messages[0].content }}<|tool|>"
        model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
        adapt(f"{name}-tokens", model, tokenizer, [*TEXTS, "a zorblat<|tool|>"],
              target_modules=["q_proj"], modules_to_save=["embed_tokens", "lm_head"])
        tokenizer.save_pretrained(f"{name}-tokens")


def prepare() -> None:
    tiny()
    with_new_tokens("llama", "mistral")
    pretrained()


if __name__ == "__main__":
    with torch.no_grad():
        globals()[sys.argv[1]](*sys.argv[2:])
