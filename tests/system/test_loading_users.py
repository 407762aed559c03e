"""Loading as a user who does not own the model, to whom mincore calls every page cached."""

import json

import numpy as np
import pytest

from fixtures import safetensors
from fixtures.daemons import cleared
from fixtures.pages import cached_bytes, chill, despite_reclaim
from fixtures.users import NOBODY, give, sh_as

SIZE = 64 << 20


@pytest.mark.parametrize("cold", [True, False])
@despite_reclaim
def test_only_the_pages_that_it_brought_in_are_dropped(cold):
    source = safetensors.write("m.safetensors", {"w": np.ones(SIZE, "u1")})
    give(NOBODY, ".")
    chill(source)
    if not cold:
        source.read_bytes()
    with cleared("mnt"):
        shown = json.loads(sh_as(NOBODY, "ztfs -o view=source,readahead=8M m.safetensors mnt && "
                                 "cat mnt/m.safetensors > /dev/null && cat mnt/.ztfs/status && "
                                 "ztfs umount mnt").stdout)["reading"]
    assert shown["readahead"] < 8 << 20
    drops = cold and shown["source_pages"].startswith("dropped")
    assert cached_bytes(source) <= SIZE // 4 if drops else cached_bytes(source) >= SIZE
