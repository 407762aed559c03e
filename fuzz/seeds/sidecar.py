"""Sidecars of each layout, as CBOR and as JSON in several encodings."""

import json

import cbor2
import profile_cases
from fixtures import zt


def seeds() -> dict[str, bytes]:
    found = {}
    for case in profile_cases.cases():
        if case.fails_at == "-":
            entry = zt.manifest_of(case.data)["objects"]["w"]
            entry["parts"] = {role: {"dtype": part["dtype"], "type": part.get("type"),
                                     "nbytes": part["blob"][1]}
                              for role, part in entry["parts"].items()}
            found[case.name] = cbor2.dumps(entry)
    text = json.dumps({"name": "🦀", "dtype": "torch.float32", "shape": [2, 3], "encoding": "zstd",
                       "level": -3, "digest": "sha256", "retype": True,
                       "attributes": {"a": [1.5, None, {"$bytes": "00ff"}]}}, ensure_ascii=False)
    found["blocks"] = b'{"layout": "gguf.q4_k/1", "shape": [256]}'
    return found | {codec: text.encode(codec) for codec in ("utf-8-sig", "utf-16", "utf-16-be")}
