"""Models within zip and tar archives."""

import errno
import io
import json
import pickle
import tarfile
from pathlib import Path

import h5py
import numpy as np
import pytest
from fixtures import containers, gguf, npz, pytorch, safetensors, zt
from fixtures import onnx_wire as wire
from fixtures.containers import exported_entry, exported_list, state_dict, tarred, zipped
from fixtures.written import cat, commit, contents, failure, listed
from support import attributes, mounted, refusal, run, sidecar

ARRAY = np.arange(1, 25, dtype="f4").reshape(4, 6)
BYTES = ARRAY.tobytes()
CONFIG = {"config.json": b"{}"}


def write(content, name="m.zip"):
    Path(name).write_bytes(content)
    return name


def hdf5(**options):
    with h5py.File(content := io.BytesIO(), "w") as file:
        file.create_dataset("w", data=ARRAY, **options)
    return content.getvalue()


def onnx(payload):
    return wire.model(wire.initializers(wire.tensor("w", wire.FLOAT, ARRAY.shape, payload)))


def distributed():
    checkpoint = containers.Distributed()
    checkpoint.add_tensor("w", ARRAY, containers.grid(ARRAY, [1], [2]))
    return {f"model_weights/{name}": data for name, data in checkpoint.files().items()}


MODELS = {
    "safetensors": lambda: {"a/m.safetensors": safetensors.encode({"w": ARRAY})},
    "gguf": lambda: {"m.gguf": gguf.encode({"w": ARRAY})},
    "npz": lambda: {"m.npz": npz.savez({"w": ARRAY}, deflate=True)},
    "pytorch": lambda: {"weights": state_dict(w=ARRAY)},
    "pickle": lambda: {"m.pkl": pickle.dumps({"w": ARRAY}, 2)},
    "hdf5": lambda: {"m.h5": hdf5()},
    "hdf5 chunks": lambda: {"m.h5": hdf5(chunks=(2, 4), compression="gzip")},
    "onnx": lambda: {"m.onnx": onnx(wire.string(wire.RAW_DATA, BYTES))},
    "external data": lambda: {"a/m.onnx": onnx(wire.external(location="./d")), "a/d": BYTES},
    "index": lambda: {"a.safetensors": safetensors.encode({"w": ARRAY}),
                      "m.index.json": json.dumps({"weight_map": {"w": "a.safetensors"}}).encode()},
    "distributed": distributed,
}


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize("kind", MODELS)
def test_a_model_of_any_format_is_read_in_place(kind, pack):
    source = write(pack({**CONFIG, **MODELS[kind]()}), "download")
    assert contents(source) == {"w": BYTES}
    assert listed(source) == (["w"], {})
    assert "hold no weights: 'config.json'" in run("verify", source).stderr


@pytest.mark.parametrize("format", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_long_names_in_each_kind_of_tar(format):
    long = "é" * 50 + "/" + "n" * 90
    members = {f"{long}.pt": state_dict(w=ARRAY), "b.pt": state_dict(w=-ARRAY)}
    source = write(tarred(members, format))
    assert contents(source) == {f"{long}.w": BYTES, "b.w": (-ARRAY).tobytes()}


@pytest.mark.parametrize("format", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_a_tar_member_past_8_gib(format):
    info = tarfile.TarInfo("._first")
    info.size = 9 << 30
    with open("m.tar", "wb") as file:
        file.write(info.tobuf(format))
        file.seek(info.size, 1)
        file.write(tarred({"m.h5": hdf5()}))
    assert cat("m.tar", "w") == BYTES


def test_several_models_get_their_members_names():
    optimizer = pytorch.save({"state": [pytorch.tensor(-ARRAY)], "lr": 0.5})
    source = write(zipped({"run/data": b"{}", "run/policy.pth": state_dict(w=ARRAY),
                           "run/policy.optimizer.pth": optimizer, "run/none.pth": state_dict()}))
    assert contents(source) == {"policy.w": BYTES, "policy.optimizer.state.0": (-ARRAY).tobytes()}
    with mounted(source, "ro") as root:
        assert attributes(root) == {"policy.optimizer.lr": 0.5}


def test_a_programs_own_weights_keep_their_names():
    source = write(tarred({"model_weights.ckpt": state_dict(w=ARRAY), "mean.npy": npz.npy(ARRAY)}))
    assert listed(source) == (["mean.data", "w"], {})


def test_what_may_hold_weights_is_skipped_and_named():
    members = [npz.member("m.pt", state_dict(w=ARRAY)), npz.member("notes.txt", b"x", deflate=True),
               npz.member("packed.pt", state_dict(w=ARRAY), deflate=True),
               npz.member("secret.h5", hdf5(), flags=1), npz.member("m.zt", zt.build({})),
               npz.member("inner", zipped(CONFIG)), npz.member("lite.tflite", b"\0\0\0\0TFL3"),
               npz.member("lfs.gguf", b"version https://git-lfs.github.com/spec/v1"),
               npz.member("other.pkl", pickle.dumps([1]))]
    names, skipped = listed(write(npz.archive(members) + b"more"))
    says = {"packed.pt": "compressed", "secret.h5": "encrypted", "m.zt": "unpack",
            "inner": "unpack", "lite.tflite": "Lite", "lfs.gguf": "LFS", "other.pkl": "no tensors",
            "(rest of the file)": "4 bytes"}
    assert names == ["w"] and skipped.keys() == says.keys()
    assert all(word in skipped[name] for name, word in says.items())
    assert "would be lost" in failure("convert", "m.zip", "out.zt")


def test_a_damaged_member_fails_by_its_crc():
    content = zipped({"model.weights.h5": hdf5()})
    source = write(content.replace(BYTES, BYTES[:-1] + b"?"))
    assert "crc32" in run("verify", source, status=1).stderr.lower()
    with mounted(source, "ro") as root, pytest.raises(OSError) as caught:
        (root / "w").read_bytes()
    assert caught.value.errno == errno.EIO


def test_edits_go_to_an_overlay_and_come_back_out():
    content, edit = tarred({**CONFIG, "m.h5": hdf5()}), (-ARRAY).tobytes()
    commit(write(content, "m.nemo"), {"w": edit})
    assert Path("m.nemo").read_bytes() == content and cat("m.nemo", "w") == edit
    with mounted("m.nemo", "view=source") as root:
        assert (root / "m.nemo").read_bytes() == content.replace(BYTES, edit)
    commit(write(zipped({"m.h5": hdf5()}), "m.keras"), {"w": edit})
    assert "checksum" in refusal("m.keras", "view=source")


def test_a_gguf_in_an_archive_is_laid_out_anew():
    source = write(tarred({"m.gguf": gguf.encode({"w": ARRAY}, {"general.name": "n"})}))
    run("convert", source, "out.gguf")
    run("diff", source, "out.gguf")


def test_both_formats_must_be_allowed():
    source = write(zipped({"m.pt": state_dict(w=ARRAY)}))
    assert "format is archive" in refusal(source, "formats=pytorch")
    assert "m.pt: its format is pytorch" in refusal(source, "formats=archive:hdf5")
    assert listed(source, "formats=archive:pytorch")[0] == ["w"]


def test_staging_keeps_archives_and_array_pickles_as_bytes():
    files = {"a.keras": zipped({"model.weights.h5": hdf5()}), "c.nemo": tarred({"m.h5": hdf5()}),
             "b.zip": zipped({"m.pt": state_dict(w=ARRAY)}), "e.pt": zipped({"m.h5": hdf5()}),
             "d.pdparams": pickle.dumps({"w": ARRAY}), "f.pkl": pickle.dumps({"w": ARRAY})}
    commit(zt.write("m.zt", {}), files)
    assert contents("m.zt") == files


def test_a_folder_gives_an_archive_only_if_it_has_no_other_model():
    archive = zipped({"model.weights.h5": hdf5()})
    containers.write_folder("m", {"model.keras": archive, "data.zip": archive, "data": archive})
    assert listed("m")[0] == ["w"]
    Path("m/other.pt").write_bytes(state_dict(other=ARRAY))
    assert listed("m")[0] == ["other"]


# ---- torch.export

SAMPLE = {"m/data/sample_inputs/model.pt": state_dict(x=ARRAY), "m/archive_format": b"pt2"}


def test_an_exported_program():
    weights = {"w": exported_entry("weight_0", ARRAY), "t": exported_entry("weight_0", ARRAY.T),
               "row": exported_entry("weight_0", ARRAY[1], 6),
               "sub": {"path_name": "weight_1", "use_pickle": True, "tensor_meta": None},
               "none": exported_entry("weight_2", ARRAY[:0]),
               "fake": exported_entry("weight_2", ARRAY),
               "symbolic": exported_entry("weight_0", ARRAY, storage_offset={"as_expr": {}}),
               "counterpart": exported_entry("weight_0", ARRAY, dtype=9)}
    files = {"weight_0": BYTES, "weight_1": pytorch.save(pytorch.tensor(-ARRAY)), "weight_2": b""}
    source = write(zipped({
        **SAMPLE, **exported_list("weights", weights, files),
        **exported_list("constants", {"constant": exported_entry("c", ARRAY)}, {"c": BYTES})}))
    shown = {"w": BYTES, "t": ARRAY.T.tobytes(), "row": ARRAY[1].tobytes(), "none": b"",
             "sub": (-ARRAY).tobytes()}
    assert contents(source) == shown
    assert contents(source, "ro,constants") == {**shown, "constant": BYTES}
    skipped = listed(source)[1]
    assert skipped.keys() == {"fake", "symbolic", "counterpart", "constant"}
    assert all(name in reason for name, reason in skipped.items())
    with mounted(source, "ro") as root:
        assert sidecar(root / "t")["shape"] == [6, 4]


@pytest.mark.parametrize("weights, constants, sample", [
    ("m/data/weights/model.pt", "m/data/constants/model.pt", "m/data/sample_inputs/model.pt"),
    ("serialized_state_dict.pt", "serialized_constants.pt", "serialized_example_inputs.pt")])
def test_the_earlier_layouts_of_an_exported_program(weights, constants, sample):
    names, skipped = listed(write(zipped({weights: state_dict(w=ARRAY), sample: state_dict(x=ARRAY),
                                          constants: state_dict(c=ARRAY)})))
    assert names == ["w"] and list(skipped) == ["c"]


# ---- Refusals

def exported(entry):
    return zipped(exported_list("weights", {"w": entry}, {"weight_0": BYTES}))


def with_record(record):
    info = tarfile.TarInfo("x")
    info.type, info.size = tarfile.XHDTYPE, len(record)
    return info.tobuf() + record.ljust(512, b"\0") + GOOD_TAR


def linked():
    info = tarfile.TarInfo("m.safetensors")
    info.type, info.linkname = tarfile.SYMTYPE, "/etc/passwd"
    return info.tobuf() + bytes(1024)


GOOD_TAR = tarred({"m.pt": state_dict(w=ARRAY)})
REFUSED = {
    "torch.package": lambda: zipped({"p/net/data.pkl": pytorch.dumps(pytorch.tensor(ARRAY))[0],
                                     "p/.data/extern_modules": b"torch"}),
    "AOTInductor": lambda: zipped({**SAMPLE, "m/data/aotinductor/model/a.so": b"\x7fELF"}),
    "SavedModel": lambda: tarred({"1/saved_model.pb": b"\0"}),
    "a tar archive that holds no model": lambda: tarred(CONFIG),
    "a zip archive that holds no model": lambda: zipped(CONFIG),
    "'m.h5' cannot be read: it is compressed": lambda: zipped({"m.h5": hdf5()}, deflate=True),
    "it is a link": linked,
    "two members are named 'm.h5'": lambda: zipped({"m.h5": hdf5(), "./m.h5": hdf5()}),
    "m.h5: truncated": lambda: tarred({"m.h5": hdf5()[:-8], "more": bytes(99)}),
    "truncated: expected": lambda: GOOD_TAR[:1200],
    "truncated or damaged": lambda: zipped({"m.pt": state_dict(w=ARRAY)})[:-30],
    "no valid tar header at byte 512": lambda: GOOD_TAR[:512] + b"?" * 512,
    "no valid tar header at byte 0": lambda: with_record(b"99 path=x\n"),
    "limit of 4096 bytes": lambda: tarred({"n" * 4095: b""}),
    "d is missing from the archive": lambda: zipped({"m.onnx": onnx(wire.external(location="d"))}),
    "climbs out": lambda: exported(exported_entry("../x", ARRAY)),
    "past the end": lambda: exported(exported_entry("weight_0", ARRAY, 1)),
    "strides are missing": lambda: exported(exported_entry("weight_0", ARRAY, strides=[])),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_an_archive_that_cannot_be_read_is_refused(cause):
    Path("d").write_bytes(BYTES)
    assert cause in refusal(write(REFUSED[cause]()))


def test_the_limit_on_members():
    many = npz.archive([npz.member(str(number), b"") for number in range(250_001)])
    assert "limit of 250000" in refusal(write(many))


@pytest.mark.parametrize("names", [[f"{number}.pkl" for number in range(99)], ["a", "n" * 60_000]])
def test_small_members_cannot_add_up_to_a_vast_model(names):
    value = [ARRAY]
    for _ in range(16):
        value = [value, value]
    assert "memory limit" in refusal(write(zipped(dict.fromkeys(names, pickle.dumps(value)))))
