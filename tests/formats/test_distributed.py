"""The folders of torch.distributed.checkpoint."""

import errno
import os
from pathlib import Path

import numpy as np
import pytest
from fixtures import npz, pytorch
from fixtures.containers import Distributed, grid, state_dict, write_folder
from fixtures.written import cat, commit, contents, listed
from support import SEED, attributes, mounted, refusal, run, sidecar

ARRAY = np.arange(1, 25, dtype="f4").reshape(4, 6)


def saved(chunks=None, folder="step1"):
    checkpoint = Distributed()
    checkpoint.add_tensor("w", ARRAY, grid(ARRAY, [1], [2]) if chunks is None else chunks)
    return write_folder(folder, checkpoint.files())


def test_tensors_that_are_cut_anywhere_read_whole():
    rng = np.random.default_rng(SEED)
    checkpoint, arrays = Distributed(), {}
    shapes = [tuple(rng.integers(0, 7, rng.integers(5))) for _ in range(40)]
    for number, shape in enumerate([*shapes, (700, 300), (3, 200_000)]):
        array = arrays[f"t{number}"] = npz.random_array(rng, shape, rng.choice(["u1", "f2", "c8"]))
        cuts = [sorted(rng.integers(0, side + 1, rng.integers(3))) for side in shape]
        checkpoint.add_tensor(f"t{number}", array, grid(array, *cuts))
    with mounted(write_folder("step1", checkpoint.files()), "ro,direct_io") as root:
        for name, array in arrays.items():
            assert sidecar(root / name)["shape"] == list(array.shape)
            with open(root / name, "rb", buffering=0) as file:
                start, length = rng.integers(0, array.nbytes + 1, 2)
                assert os.pread(file.fileno(), length, start) == array.tobytes()[start:][:length]
                assert file.read() == array.tobytes()


def test_other_values_become_tensors_or_attributes():
    checkpoint = Distributed()
    checkpoint.add_value("optimizer.lr", 0.5)
    checkpoint.add_value("loader", {"order": pytorch.tensor(ARRAY)})
    with mounted(write_folder("step1", checkpoint.files()), "ro,strict") as root:
        assert attributes(root) == {"optimizer.lr": 0.5}
        assert (root / "loader.order").read_bytes() == ARRAY.tobytes()


@pytest.mark.parametrize("chunks, says", [
    ([], "gaps"),
    (grid(ARRAY, [1], [2])[1:], "gaps"),
    ([((0, 0), ARRAY[:2]), ((1, 0), ARRAY[1:3])], "overlap"),
    ([((1, 0), ARRAY)], "does not fit"),
    ([((0,), ARRAY.ravel())], "does not fit"),
    ([((0, 0), ARRAY.astype("i4"))], "another type"),
])
def test_a_tensor_whose_chunks_do_not_make_it_is_skipped(chunks, says):
    names, skipped = listed(saved(chunks))
    assert names == [] and says in skipped["w"]


def test_a_compressed_item_is_skipped():
    checkpoint = Distributed()
    checkpoint.add_tensor("w", ARRAY, [])
    checkpoint.store("w", b"\x28\xb5\x2f\xfd")
    assert "compressed" in listed(write_folder("step1", checkpoint.files()))[1]["w"]


def test_an_item_with_a_deflated_pickle_is_refused():
    checkpoint = Distributed()
    checkpoint.add_tensor("w", ARRAY, [])
    checkpoint.store("w", pytorch.archive(pytorch.records(pytorch.tensor(ARRAY)), deflate=True))
    assert "compressed" in refusal(write_folder("step1", checkpoint.files()))


def test_strict_takes_only_chunks_of_whole_rows():
    assert cat(saved(grid(ARRAY, [1, 3], [])), "w", "strict") == ARRAY.tobytes()
    assert "split rows" in refusal(saved(), "strict")


def test_a_damaged_chunk_fails_its_tensor():
    path = Path(saved(), "__0_0.distcp")
    path.write_bytes(path.read_bytes().replace(ARRAY[1, 2:].tobytes(), bytes(16)))
    run("verify", "step1", status=1)
    with mounted("step1", "ro") as root, pytest.raises(OSError) as caught:
        (root / "w").read_bytes()
    assert caught.value.errno == errno.EIO


def test_a_missing_or_short_file_is_named():
    os.truncate(Path(saved(), "__1_0.distcp"), 100)
    assert "__1_0.distcp: truncated" in refusal("step1")
    os.remove("step1/__1_0.distcp")
    assert "__1_0.distcp is missing" in refusal("step1")


@pytest.mark.parametrize("change, says", [
    ({"relative_path": "../m.pt"}, "climbs out"), ({"offset": -1}, "bad place"),
    ({"relative_path": "__0_0.distcp"}, "overlap")])
def test_a_bad_place_is_refused(change, says):
    checkpoint = Distributed()
    checkpoint.add_value("a", 1)
    checkpoint.add_value("b", 1).update(change)
    assert says in refusal(write_folder("step1", checkpoint.files()))


def test_an_overlay_is_found_by_the_folder_and_by_its_entry():
    commit(saved(), {"w": bytes(ARRAY.nbytes)})
    assert contents("step1") == contents("step1/.metadata") == {"w": bytes(ARRAY.nbytes)}


def test_a_file_beside_the_checkpoint_is_the_model_only_if_it_is_standard_or_edited():
    Path(saved(), "common.pt").write_bytes(state_dict(common=ARRAY))
    assert listed("step1")[0] == ["w"]
    commit("step1/common.pt", {"added": b"a"})
    assert listed("step1")[0] == ["added", "common"]
    Path(saved(folder="n"), "pytorch_model.bin").write_bytes(state_dict(standard=ARRAY))
    assert listed("n")[0] == ["standard"]


def test_one_file_alone_points_to_its_folder():
    done = run("convert", f"{saved()}/__0_0.distcp", "out.zt", status=1)
    assert "(rest of the file)" in done.stderr and "its folder" in done.stderr
