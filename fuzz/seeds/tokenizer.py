import json

from fixtures.pretrained import added, bpe, byte_fallback, sentencepiece, template

SETTINGS = {"bos_token": "<s>", "eos_token": {"content": "</s>"}, "add_bos_token": True,
            "tokenizer_class": "GPT2Tokenizer", "added_tokens_decoder": {9: added(9, "<|x|>")},
            "chat_template": [{"name": "default", "template": "a"}, {"name": "b", "template": "c"}]}
SPLIT = {"type": "Sequence", "pretokenizers": [
    {"type": "Digits", "individual_digits": True}, {"type": "ByteLevel"}]}
WORDPIECE = {"type": "WordPiece", "continuing_subword_prefix": "##"}


def files(*numbered: tuple[int, object]) -> bytes:
    """The numbers are places in the list of names in tokenizer.c."""
    return b"\n--\n".join(
        bytes([number]) + (content if isinstance(content, bytes) else json.dumps(content).encode())
        for number, content in numbered)


def seeds() -> dict[str, bytes]:
    return {
        "byte-level": files((0, bpe(pre_tokenizer=SPLIT, post_processor=template("<s>", "A"))),
                            (2, SETTINGS)),
        "fallback": files((0, byte_fallback(normalizer={"type": "Prepend"})), (7, b"a\r\nb")),
        "sentencepiece": files((1, sentencepiece()), (6, {"x▁y": 10}), (9, SETTINGS)),
        "wordpiece": files((0, bpe("[CLS] a ##b", [], model=WORDPIECE, pre_tokenizer=None,
                                   normalizer={"type": "BertNormalizer", "lowercase": False}))),
        "lines": files((5, b"[CLS]\n[SEP]\na\n##b\n"), (8, SETTINGS)),
        "older": files((3, {"a": 0, "aa": 1}), (4, b"#version: 0.2\na a\n"), (2, SETTINGS))}
