import json
import runpy
from pathlib import Path

CHANGES = {"uint8": [1, 255], "text": None, "float32": [2, 1e-5], "nested": [["b"]], "new": -1,
           "general.architecture": "a", "a.rope.freq_base": 1, "general.alignment": 64, "n": [3]}


def seeds() -> dict[str, bytes]:
    text = json.dumps(CHANGES).encode()
    edits = {"changed": b"\0" + len(text).to_bytes(2, "little") + text, "dropped": b"\2\0\0"}
    return {f"{kind}-{name}-{how}": edit + content for kind in ("gguf", "safetensors")
            for name, content
            in runpy.run_path(str(Path(__file__).with_name(f"{kind}.py")))["seeds"]().items()
            for how, edit in edits.items()}
