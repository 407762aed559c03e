"""The pickle machine runs nothing, and is bounded in memory, time and depth."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from fixtures import npz, pytorch
from fixtures.pytorch import call
from support import attributes, mounted, refusal, run, tensors

ARRAY = np.arange(6, dtype="<f4")
W = pytorch.tensor(ARRAY)
PUSH_W = pytorch.dumps(W)[0][2:-1]
MIB = 1 << 20


def write(program, deflate=False):
    """A file with these opcodes, and the storage that PUSH_W needs."""
    members = {"data.pkl": b"\x80\x02" + program, "data/0": ARRAY.tobytes()}
    Path("m.pt").write_bytes(pytorch.archive(members, deflate=deflate))
    return "m.pt"


def text(value):
    return pickle.BINUNICODE + len(value).to_bytes(4, "little") + value


def nested(depth):
    """W in that many lists."""
    return b"]" * depth + PUSH_W + b"a" * depth + b"."


def doubled(leaf, times):
    """Tuples that each hold the one before twice."""
    return leaf + b"2\x86" * times + b"."


@pytest.mark.parametrize("save", [pytorch.save, pytorch.save_legacy])
@pytest.mark.parametrize("protocol", [2, 5])
def test_a_pickle_that_names_os_system_runs_nothing(save, protocol):
    witness = Path("ran").absolute()
    value = {"a": call("os.system", f"touch {witness}"),
             "b": call("builtins.exec", f"open('{witness}', 'w')"), "w": W}
    Path("m.pt").write_bytes(save(value, protocol))
    assert run("cat", "m.pt", "w").stdout == ARRAY.tobytes()
    with mounted("m.pt", "ro") as root:
        assert list(tensors(root)) == ["w"]
    assert not witness.exists()


def test_rare_opcodes_give_what_python_gives():
    literals = [b"I-5000000000\n", b"L77L\n", b"J\xfe\xff\xff\xff", b"\x8a\0", b"\x8a\x02\0\x80",
                b"\x8b\x01\0\0\0\x7f", b"U\x02ab", b"T\x01\0\0\0c", b"B\x01\0\0\0d",
                b"\x8d\x01" + bytes(7) + b"e", b"\x8e\x01" + bytes(7) + b"f",
                b"\x96\x01" + bytes(7) + b"g", b"(K\x01K\x02l", b"(U\x01kNd", b"K\x03K\x040",
                b"K\x05(NN1", b"K\x06(0", b"K\x07r\0\0\1\0" + b"0j\0\0\1\0"]
    program = b"}U\x01v](" + b"".join(literals) + b"es."
    with mounted(write(program), "ro") as root:
        assert attributes(root) == pickle.loads(program)


def test_rare_ways_to_make_an_object():
    state = b"}U\x01w" + PUSH_W + b"s"
    objects = [b"(cm\nOld\no" + state + b"b", b"cm\nNew\n)" + state + b"\x92",
               b"\x82\x01)R" + state + b"b", b"L" + b"9" * 40 + b"L\n"]
    with mounted(write(b"(" + b"".join(objects) + b"t."), "ro") as root:
        assert set(tensors(root)) == {"0.w", "1.w", "2.w"}


MALFORMED = {
    b".": "too few values", b"0": "too few values", b"N(\x85": "too few values",
    b"Nt": "no mark", b"h\x07": "never stored", b"Nq\x09h\x07": "never stored",
    b"}(Nu": "key has no value", b")Na": "cannot hold", b"]NNs": "cannot hold",
    b"NNb": "no object", b"(o": "no class", b"NN\x93": "not text", b"Ix\n": "not an integer",
    b"\x97": "opcode", b"\x80\x06": "protocol 6", b"N": "truncated", b"cos": "truncated",
    b"\x8e" + b"\xff" * 8: "truncated", b"\x95" + b"\x7f" * 8 + b"N.": "truncated",
}


@pytest.mark.parametrize("program", MALFORMED, ids=repr)
def test_a_malformed_pickle_is_refused(program):
    message = refusal(write(program))
    assert MALFORMED[program] in message and "data.pkl" in message


def test_the_deepest_nesting():
    assert run("cat", write(nested(512)), ".".join("0" * 512)).stdout == ARRAY.tobytes()


def test_the_longest_name():
    program = b"}" + text(b"k" * 4096) + PUSH_W + b"s."
    assert run("cat", write(program), "k" * 4096).stdout == ARRAY.tobytes()


def test_what_holds_no_tensor_is_walked_once():
    objects = b"cm\nC\nq\xf0" + b"h\xf0)R" + b"2\x86q\xf10h\xf0h\xf1R" * 100
    assert run("cat", write(objects + PUSH_W + b"\x86."), "1").stdout == ARRAY.tobytes()


def test_100000_tensors_with_a_storage_each():
    count = 100_000
    one = PUSH_W.replace(text(b"0"), text(b"KEY"))
    program = b"(" + b"".join(one.replace(text(b"KEY"), text(b"%d" % i)) for i in range(count))
    members = [npz.member(f"m/data/{i}", (ARRAY + np.float32(i)).tobytes()) for i in range(count)]
    Path("m.pt").write_bytes(npz.archive([npz.member("m/data.pkl", program + b"t."), *members]))
    assert run("cat", "m.pt", count - 1).stdout == (ARRAY + np.float32(count - 1)).tobytes()


BOMBS = {
    "just too deep": ("depth limit of 512", lambda: nested(513)),
    "far too deep": ("depth limit of 512", lambda: nested(200_000)),
    "long name": ("limit of 4096 bytes", lambda: b"}" + text(b"k" * 4097) + PUSH_W + b"s."),
    "doubled tensor": ("expands past the limit", lambda: doubled(PUSH_W, 60)),
    "doubled number": ("expands past the limit", lambda: doubled(b"K\x01", 60)),
    "far memo slot": ("memory limit", lambda: b"Nr\xff\xff\xff\xff."),
    "many values": ("memory limit", lambda: b"N" * (4 * MIB) + b"."),
    "idle opcodes": ("steps", lambda: b"N" + b"20" * (6 * MIB) + b"."),
    "large pickle": ("memory limit", lambda: text(bytes(80 * MIB)) + b"."),
}


@pytest.mark.parametrize("case", BOMBS)
def test_a_pickle_that_expands_is_refused(case):
    cause, program = BOMBS[case]
    assert cause in refusal(write(program(), deflate=True))
