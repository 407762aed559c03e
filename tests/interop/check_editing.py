"""Models are edited, and llama.cpp and transformers run the results from the same mounts."""

import json
from pathlib import Path

import numpy as np

from interop.check_programs import program, speak
from support import mounted, run, sh, status

EDITED = "blk.0.ffn_up.weight"


def ask(function, *args):
    script = Path(__file__).with_name("editing_programs.py")
    return json.loads(program("python3", "-I", "-B", script, function, *args))


def test_llama_runs_a_q4_k_m_model_whose_floats_were_saved_into_staging():
    ask("write_wide_llama", "floats.gguf")
    program("llama-quantize", "--allow-requantize", "floats.gguf", "tiny.gguf", "q4_k_m")
    source, original = Path("tiny.gguf").read_bytes(), speak("tiny.gguf")
    with mounted("tiny.gguf", "view=npy,dequant=f32") as root:
        weights = {path.stem: np.load(path) for path in root.glob("*.npy")}

    with mounted("tiny.gguf", "view=source,edit") as root:
        for name, weight in weights.items():
            np.save(root / f"staging/{name}.npy", weight)
        assert status(root)["generation"] == 0
        assert (root / "tiny.gguf").read_bytes() == source

        weight = weights[EDITED]
        weight[::2] *= -3
        np.save(root / f"staging/{EDITED}.npy", weight)
        sh(f"sync {root}/staging && cp {root}/tiny.gguf exported.gguf")
        assert original != speak(root / "tiny.gguf") == speak("exported.gguf")
        run("diff", "tiny.gguf", "exported.gguf")

    assert ask("save_values", "exported.gguf", EDITED, "theirs.npy") == "Q4_K"
    theirs = np.load("theirs.npy")
    assert np.array_equal(theirs[1::2], weight[1::2])
    assert np.linalg.norm(theirs - weight) < 0.08 * np.linalg.norm(weight)
    assert Path("tiny.gguf").read_bytes() == source


def test_transformers_loads_a_folder_with_new_settings_and_a_larger_tied_embedding():
    ask("write_tied_llama", "m")
    run("set", "m", "rms_norm_eps", "1e-3")
    run("set", "m", "chat_template", "<{{ messages[0].content }}>")
    np.save("rows.npy", np.random.default_rng(1).normal(size=(11, 16)).astype("f4"))
    with mounted("m", "view=source,edit") as root:
        sh(f"cp rows.npy {root}/staging/model.embed_tokens.weight.npy && sync {root}/staging")
        loaded = ask("load_edited", root, "rows.npy")
    assert loaded.pop("error") < 1e-4
    assert loaded == {"unfit": 0, "chat": "<a>", "layers": 2, "eps": 1e-3, "tied": True}
