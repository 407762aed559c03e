import argparse
import pickle

from fixtures import pytorch


def seeds() -> dict[str, bytes]:
    value = {"rate": 0.1, "names": ["a", b"b", 1 << 70], "args": argparse.Namespace(steps=3)}
    call = pytorch.Call(pytorch.Global("trainer", "Arguments"))
    return {**{f"protocol-{number}": pickle.dumps(value, number) for number in range(6)},
            "zip": pytorch.save(call), "legacy": pytorch.save_legacy(call)}
