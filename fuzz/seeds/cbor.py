"""Every kind of item, in and out of deterministic form."""

import cbor2


def seeds() -> dict[str, bytes]:
    value = {"text": "é🦀", "b": b"\0\xff", 7: [0, 24, 2**32, -1, -2**64], (1, 2): {},
             "floats": [0.5, 1e10, 0.1, 6e-8, float("nan"), float("-inf")], 1: [True, False, None]}
    return {"deterministic": cbor2.dumps(value, canonical=True), "loose": cbor2.dumps(value),
            "indefinite": bytes.fromhex("bf7f61616162ff9f5f4100ff1800ffff"),
            "deep": b"\x81" * 32 + b"\0"}
