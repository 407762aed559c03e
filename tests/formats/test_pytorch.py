"""Tensors in PyTorch files: containers, types, views, and the names that they get."""

import collections
import errno
import pickle
from pathlib import Path

import numpy as np
import pytest
from fixtures import npz, pytorch
from fixtures.pytorch import Global, Storage, call, instance, module, parameter, tensor, view
from fixtures.written import listed
from support import SEED, attributes, mounted, refusal, sidecar, skipped, status, tensors

ARRAY = np.arange(1, 7, dtype="<f4").reshape(2, 3)
W = tensor(ARRAY)
BASE = pytorch.storage(ARRAY)

CONTAINERS = {
    "zip": pytorch.save,
    "legacy": pytorch.save_legacy,
    "big-endian": lambda value: pytorch.save(value, byteorder="big"),
    "deflated": lambda value: pytorch.archive(pytorch.records(value), folder="", deflate=True),
}


def write(content):
    Path("m.pt").write_bytes(content)
    return "m.pt"


def contents(content, options="ro"):
    """The bytes of each tensor, in a file of which nothing is skipped."""
    with mounted(write(content), options) as root:
        assert not skipped(root)
        return {name: path.read_bytes() for name, path in tensors(root).items()}


def names(value, protocol=2):
    """The names that W has within the value."""
    found = contents(pytorch.save(value, protocol))
    assert set(found.values()) <= {ARRAY.tobytes()}
    return set(found)


# ---- Bytes


@pytest.mark.parametrize("container", CONTAINERS)
def test_random_views_of_shared_storages(container):
    rng = np.random.default_rng([SEED, len(container)])
    saved, expected = {}, {}
    for dtype in sorted(pytorch.STORAGE_CLASSES.keys() - {"bfloat16"}):
        elements = npz.random_array(rng, (4000,), dtype)
        base = pytorch.storage(elements)
        for number in range(6):
            shape = tuple(map(int, rng.integers(0 if number == 5 else 1, 7, rng.integers(0, 5))))
            strides = tuple(map(int, rng.choice([0, 1, 2, 6, 36, 150], len(shape))))
            strides = strides if number else pytorch.row_major(shape)
            offset = int(rng.integers(900))
            saved[f"{dtype}-{number}"] = view(base, offset, shape, strides)
            expected[f"{dtype}-{number}"] = np.lib.stride_tricks.as_strided(
                elements[offset:], shape, [stride * elements.itemsize for stride in strides])
    with mounted(write(CONTAINERS[container](saved)), "ro") as root:
        assert tensors(root).keys() == expected.keys()
        for name, array in expected.items():
            assert sidecar(root / name)["shape"] == list(array.shape)
            assert (root / name).read_bytes() == array.tobytes()


TYPES = {
    "float64": ("f8", "f64", None), "float32": ("f4", "f32", None), "float16": ("f2", "f16", None),
    "bfloat16": ("u2", "bf16", None), "int64": ("i8", "i64", None), "int32": ("i4", "i32", None),
    "int16": ("i2", "i16", None), "int8": ("i1", "i8", None), "uint64": ("u8", "u64", None),
    "uint32": ("u4", "u32", None), "uint16": ("u2", "u16", None), "uint8": ("u1", "u8", None),
    "bool": ("?", "u8", "bool"), "complex64": ("c8", "f32", "complex64"),
    "complex128": ("c16", "f64", "complex128"), "float8_e4m3fn": ("u1", "u8", "f8_e4m3fn"),
    "float8_e4m3fnuz": ("u1", "u8", "f8_e4m3fnuz"), "float8_e5m2": ("u1", "u8", "f8_e5m2"),
    "float8_e5m2fnuz": ("u1", "u8", "f8_e5m2fnuz"), "float8_e8m0fnu": ("u1", "u8", "f8_e8m0"),
    "float4_e2m1fn_x2": ("u1", "u8", "f4_e2m1"),
}


@pytest.mark.parametrize("container", ["zip", "big-endian"])
def test_every_type(container):
    saved = {name: tensor(ARRAY.astype(bits), name) for name, (bits, _, _) in TYPES.items()}
    saved["pair"] = tensor(np.array(0x21, "u1"), "float4_e2m1fn_x2")
    with mounted(write(CONTAINERS[container](saved)), "ro") as root:
        assert sidecar(root / "pair")["shape"] == [2]
        for name, (bits, dtype, logical) in TYPES.items():
            meta = sidecar(root / name)
            assert (meta["dtype"], meta.get("type")) == (dtype, logical)
            assert meta["shape"] == [2, 6 if logical == "f4_e2m1" else 3]
            assert (root / name).read_bytes() == ARRAY.astype(bits).tobytes()


@pytest.mark.parametrize("container", ["zip", "big-endian"])
def test_conjugated_and_negated_views_give_their_values(container):
    z = (ARRAY - 2j * ARRAY).astype("c8")
    cases = {"conj": (tensor(z, conj=True), z.conj()),
             "neg": (tensor(z.astype("c16"), neg=True), -z.astype("c16")),
             "both": (tensor(z, conj=True, neg=True), -z.conj()),
             "imag": (view(pytorch.storage(z.view("f4")), 1, (6,), (2,), neg=True), -z.imag),
             "real": (tensor(ARRAY, conj=True), ARRAY),
             "half": (tensor(ARRAY.astype("f2"), neg=True), -ARRAY.astype("f2"))}
    content = CONTAINERS[container]({name: case[0] for name, case in cases.items()})
    with mounted(write(content), "ro,direct_io") as root:
        for name, (_, expected) in cases.items():
            with (root / name).open("rb", buffering=0) as file:
                assert b"".join(iter(lambda: file.read(3), b"")) == expected.tobytes()


@pytest.mark.parametrize("content, cause", [
    (pytorch.save(pytorch.transposed(ARRAY)), "strides"),
    (pytorch.save(W, byteorder="big"), "big-endian"),
    (pytorch.save(tensor(ARRAY, neg=True)), "negated"),
    (pytorch.save_legacy(W), "legacy"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_strict_refuses_what_needs_converting(content, cause):
    assert cause in refusal(write(content), "strict")


def test_strict_takes_contiguous_views():
    content = pytorch.save(view(BASE, 3, (1, 3), (99, 1)))
    assert contents(content, "ro,strict") == {"data": ARRAY[1].tobytes()}


# ---- Containers


def test_a_damaged_storage_fails_each_of_its_tensors():
    good = pytorch.save({"a": view(BASE, 0, (2,), (1,)), "b": view(BASE, 4, (2,), (1,)),
                         "other": tensor(-ARRAY)})
    with mounted(write(good.replace(ARRAY.tobytes(), bytes(24))), "ro") as root:
        assert (root / "other").read_bytes() == (-ARRAY).tobytes()
        for name in "ab":
            with pytest.raises(OSError) as caught:
                (root / name).read_bytes()
            assert caught.value.errno == errno.EIO


def test_a_damaged_pickle_is_refused_unless_verification_is_off():
    content = pytorch.save({"weight": W}).replace(b"weight", b"height")
    assert "CRC" in refusal(write(content))
    assert contents(content, "ro,verify=off") == {"height": ARRAY.tobytes()}


def test_a_file_saved_without_crcs():
    members = [npz.member(f"m/{name}", data, crc=0) for name, data in pytorch.records(W).items()]
    assert contents(npz.archive(members, streamed=True)) == {"data": ARRAY.tobytes()}


def test_torchscript_and_its_constants():
    tagged = call("torch.jit._pickle.restore_type_tag", {"k": W}, "Dict[str, Tensor]")
    script = instance("__torch__.Net", {
        "training": True, "fc": instance("__torch__.Linear", {"weight": W}), "table": tagged,
        "list": call("torch.jit._pickle.build_tensorlist", [W])})
    members = {**pytorch.records(script), "code/__torch__.py": b"class Net(Module): ...",
               "constants.pkl": pytorch.dumps((W,))[0], "constants/0": (-ARRAY).tobytes()}
    del members["byteorder"]
    content = pytorch.archive(dict(sorted(members.items())))
    weights = dict.fromkeys(["fc.weight", "table.k", "list.0"], ARRAY.tobytes())
    shown, left_out = listed(write(content))
    assert set(shown) == set(weights) and "-o constants" in left_out["constants"]
    assert contents(content, "ro,constants") == {**weights, "constants.0": (-ARRAY).tobytes()}


def test_forms_of_the_early_releases():
    part = Storage(BASE.elements, "Float", view=("7", 2, 3))
    geometry = (BASE, 0, call("torch.Size", (2, 3)), (3, 1))
    old = call("torch._utils._rebuild_tensor", *geometry)
    source = pytorch.Persistent(("module", Global("m", "Net"), "m.py", "class Net: ..."))
    pairs = [["view", view(part, 1, (2,), (1,))],
             ["class", call("torch.cuda.FloatTensor", state=geometry)],
             ["parameter", call("torch.nn.parameter.Parameter", old, state=(True, False, None))],
             ["variable", instance("torch.autograd.variable.Variable", (old, None, None, 1, 0))],
             ["empty", call("torch._utils._rebuild_tensor", pytorch.storage(ARRAY[:0]), 0, (), ())],
             ["net", pytorch.Call(source, state={"_parameters": {"w": old}})]]
    assert contents(pytorch.save_legacy(call("collections.OrderedDict", pairs))) == {
        **dict.fromkeys(["class", "parameter", "variable", "net.w"], ARRAY.tobytes()),
        "view": ARRAY[1, :2].tobytes(), "empty": b""}


def test_the_tar_container():
    arrays = {"conv.weight": ARRAY, "steps": np.arange(300)}
    assert contents(pytorch.tar(pytorch.tar_members(arrays))) == {
        name: array.tobytes() for name, array in arrays.items()}


def test_tensors_written_by_pickle_dump():
    embedded = pytorch.embedded(ARRAY)
    assert contents(pytorch.dumps({"a": embedded, "b": embedded}, 4)[0]) == dict.fromkeys(
        "ab", ARRAY.tobytes())


# ---- Names


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_nested_keys_and_indexes_are_joined(protocol):
    state = collections.OrderedDict(w=W)
    value = {"model": state, "ema": state, "optimizer": {"state": {0: {"m": W}, -1: W}},
             "list": [0, (W, [W])], "deque": collections.deque([W]), "set": {W},
             "default": collections.defaultdict(list, k=[W]), "frozen": frozenset([1])}
    value["itself"] = value
    assert names(value, protocol) == {"model.w", "ema.w", "optimizer.state.0.m", "list.1.0",
                                      "optimizer.state.-1", "list.1.1.0", "deque.0", "set.0",
                                      "default.k.0"}


def test_keys_are_spelled_as_python_does():
    keys = [None, True, 1 << 40, 0.1, 100.0, 1e-5, 1e16, 2.5e300, 1 / 3, float("inf"), "é", (2,),
            (1, "x", 0.5)]
    assert names(dict.fromkeys(keys, W)) == set(map(str, keys))
    assert names({W: W, (W,): W, (0,) * 9: W, 1 << 80: W}) == {"0", "1", "2", "3"}


def test_a_bare_tensor_is_data():
    assert names(W) == names(parameter(W)) == {"data"}


def test_a_whole_module_gives_the_names_of_its_state_dict():
    layer = module({"weight": parameter(W), "bias": None}, {"mean": W})
    net = module(modules={"0": layer, "tied": layer})
    layer.state["parent"] = net
    assert names({"model": net, "_modules": {"w": W}}) == {
        "model.0.weight", "model.0.mean", "model.tied.weight", "model.tied.mean", "_modules.w"}


@pytest.mark.parametrize("protocol", [2, 4])
def test_non_persistent_buffers_are_shown_on_request(protocol):
    net = module({"w": W}, dict.fromkeys(["cache", "mean", "mask"], W), anchors=W,
                 _non_persistent_buffers_set={"mask", "cache", "gone"}, _flat_weights=[W])
    shown, left_out = listed(write(pytorch.save(net, protocol)))
    assert shown == ["anchors", "mean", "w"] and list(left_out) == ["cache", "mask"]
    assert "-o constants" in left_out["mask"]
    everything = contents(pytorch.save(net, protocol), "ro,constants")
    assert everything.keys() == {"w", "mean", "anchors", "cache", "mask"}


def test_objects_of_any_class_are_walked():
    value = {
        "plain": instance("m.C", {"x": W}),
        "slots": instance("m.C", ({"x": W}, {"y": W})),
        "custom": instance("m.C", (1, 2, W)),
        "namedtuple": call("m.Pair", 1, W, opcode=pickle.NEWOBJ),
        "list": call("m.List", items=[W]),
        "attrdict": call("m.Dict", W, entries={"n": 1, "x": W}, state={"n": 1, "x": W, "y": W}),
        "rebuilt": call("copy_reg._reconstructor", Global("m", "D"), dict, {"x": W}),
    }
    assert names(value) == {"plain.x", "slots.x", "slots.y", "custom.2", "namedtuple.1", "list.0",
                            "attrdict.x", "attrdict.y", "rebuilt.x"}


def test_parameters_and_subclasses_are_their_tensors():
    subclass = call("torch._tensor._rebuild_from_type_v2", W.function, Global("m", "Sub"),
                    W.arguments, {"note": 1})
    value = {"sub": subclass, "both": parameter(subclass),
             "state": call("torch._utils._rebuild_parameter_with_state", W, True, {}, {"a": 1}),
             "device": call("torch._utils._rebuild_device_tensor_from_cpu_tensor", W,
                            Global("torch", "float32"), "xla:0", False)}
    assert names(value) == value.keys()


def test_what_cannot_be_shown_is_skipped_and_named():
    endless = parameter(W)
    for _ in range(8):
        endless = parameter(endless)
    others = {
        "sparse": call("torch._utils._rebuild_sparse_tensor", None, (W, W, (2, 3))),
        "meta": parameter(call("torch._utils._rebuild_meta_tensor_no_storage")),
        "nested": call("torch._utils._rebuild_nested_tensor", W),
        "subclass": call("torch._utils._rebuild_wrapper_subclass"),
        "uninitialized": call("torch.nn.parameter.UninitializedParameter", True),
        "storage without a shape": BASE,
        "without a storage": view(None, 0, (), ()),
        "no counterpart": tensor(ARRAY, "complex32"),
        "type that has no": view(Storage(BASE.elements, "Future"), 0, (1,), (1,)),
        "negated": tensor(ARRAY.astype("i4"), neg=True),
        "unknown": call("torch._utils._rebuild_tensor_v9", *W.arguments),
        "unknown kind": pytorch.Call(W.function, W.arguments, entries={0: 1.0}),
        "an unknown": endless,
        "kind of tensor": tensor(ARRAY, **{f"flag{i}": True for i in range(65)}),
    }
    for protocol in (2, 5):
        with mounted(write(pytorch.save({**others, "w": W}, protocol)), "ro") as root:
            assert list(tensors(root)) == ["w"]
            reasons = skipped(root)
        assert reasons.keys() == others.keys()
        assert all(name in reason for name, reason in reasons.items())


def test_plain_values_at_the_top_are_attributes():
    plain = {"epoch": 3, "step": -(1 << 63), "lr": 0.1, "name": "é\n", "best": None, "done": True,
             "raw": b"\xff", "config": {"sizes": [1, 2], "deep": {"on": False}}}
    deep = 1
    for _ in range(16):
        deep = [deep]
    others = {"model": {"w": W, "n": 1}, "args": instance("m.C", {"lr": 1}), "huge": 1 << 80,
              "": 1, "nul\0": 1, "k" * 1025: 1, "deep": deep, "clash": {1: 1, "1": 2}, W: 1}
    value = {**plain, **others, "labels": {0: (1,)}, "fits": deep[0]}
    with mounted(write(pytorch.save(value, 4)), "ro") as root:
        assert attributes(root) == {**plain, "labels": {"0": [1]}, "fits": deep[0]}


def test_large_values_are_left_out_of_the_attributes():
    text = "x" * ((1 << 20) - 20)
    value = {"long": text + "x" * 20, **{f"copy{i}": text for i in range(20)}}
    with mounted(write(pytorch.save(value)), "ro") as root:
        assert attributes(root) == {f"copy{i}": text for i in range(17)}
        assert "too large to be attributes: 4" in str(status(root))


# ---- Bad files


def changed(**changes):
    members = {**pytorch.records({"w": W}), **changes}
    return pytorch.archive({name: data for name, data in members.items() if data is not None})


def changed_tar(name, change):
    members = pytorch.tar_members({"w": ARRAY})
    return pytorch.tar({**members, name: change(members[name])})


def sized(count, kind="Float", **more):
    return view(Storage(BASE.elements, kind, count, **more), 0, (1,), (1,))


LEGACY_PICKLE, LEGACY_STORAGES = pytorch.dumps(W, legacy=True)
TAR = pytorch.tar(pytorch.tar_members({"w": ARRAY}))
TAR_STORAGE_KEY, TAR_VIEW_KEY = ((key).to_bytes(6, "little") for key in (1 << 40, (1 << 40) - 1))

BAD_FILES = {
    "stride past the storage": ("reach past", pytorch.save(view(BASE, 0, (2, 3), (4, 1)))),
    "offset past the storage": ("reach past", pytorch.save(view(BASE, 6, (), ()))),
    "stride that wraps": ("reach past", pytorch.save(view(BASE, 0, (5,), (1 << 62,)))),
    "shape that overflows": ("overflows", pytorch.save(view(BASE, 0, (1 << 40,) * 2, (0, 0)))),
    "negative stride": ("negative", pytorch.save(view(BASE, 5, (2,), (-1,)))),
    "too few strides": ("malformed", pytorch.save(view(BASE, 0, (2, 3), (1,)))),
    "no shape": ("malformed", pytorch.save(view(BASE, 0, None, None))),
    "rank": ("limit of 64", pytorch.save(view(BASE, 0, (1,) * 65, (1,) * 65))),
    "short storage": ("has 24 bytes, but its size is 28", pytorch.save(sized(7))),
    "storage that overflows": ("overflows", pytorch.save(sized(1 << 62))),
    "missing storage": ("'data/0' is missing", changed(**{"data/0": None})),
    "long key": ("limit of 255", pytorch.save(pytorch.Persistent(("storage", 0, "1" * 256, 0, 0)))),
    "foreign id": ("not a storage", pytorch.save(pytorch.Persistent("x"))),
    "no pickle": ("data.pkl", changed(**{"data.pkl": None})),
    "model.json": ("before PyTorch 1.3", changed(**{"data.pkl": None, "model.json": b"{}"})),
    "byte order": ("unknown byte order", changed(byteorder=b"middle")),
    "two members": ("two zip members", changed(**{"data/1": b""}).replace(b"data/1", b"data/0")),
    "encrypted": ("encrypted", npz.archive([npz.member("m/data.pkl", b"N.", flags=1)])),
    "cut zip": ("truncated", pytorch.save(W)[:-30]),
    "cut legacy storage": ("truncated: expected", pytorch.save_legacy(W)[:-1]),
    "cut legacy pickle": ("truncated: expected", pytorch.save_legacy(W)[:120]),
    "legacy version": ("version", pytorch.save_legacy(W).replace(b"M\xe9\x03", b"M\xea\x03", 1)),
    "legacy size": ("has 24 bytes, but its size is 20", pytorch.save_legacy(sized(5))),
    "legacy count": ("overflows", pytorch.save_legacy(W)[:-32] + b"\xff" * 32),
    "legacy class": ("unknown class", pytorch.save_legacy(sized(6, "Future"))),
    "legacy view": ("reaches past", pytorch.save_legacy(sized(6, view=("1", 4, 3)))),
    "legacy without storage": ("'0' is missing", pytorch.legacy_file(LEGACY_PICKLE, {})),
    "legacy extra storage": ("does not match", pytorch.legacy_file(b"N.", LEGACY_STORAGES)),
    "other pickle": ("holds no tensors", pickle.dumps({"a": 1})),
    "cut tar": ("truncated", TAR[:len(TAR.rstrip(b"\0")) - 1]),
    "tar without tensors": ("'tensors'", TAR.replace(b"tensors\0", b"tenors\0\0")),
    "tar count": ("malformed count", changed_tar("tensors", lambda _: b"N.")),
    "tar rank": ("truncated", changed_tar("tensors", lambda old: old[:-48] + b"\xff" * 48)),
    "tar tensor": ("malformed tensor", changed_tar(
        "tensors", lambda old: old.replace(TAR_VIEW_KEY, bytes(6)))),
    "tar view": ("malformed view", changed_tar(
        "storages", lambda old: old.replace(TAR_STORAGE_KEY, bytes(6), 1))),
    "tar reference": ("malformed reference", changed_tar("pickle", lambda _: b"U\x017Q.")),
}


@pytest.mark.parametrize("case", BAD_FILES)
def test_a_bad_file_is_refused(case):
    cause, content = BAD_FILES[case]
    assert cause in refusal(write(content))
