"""The wheel of `make wheel`, in copies of ROOTS: fresh Debian roots with only Python."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest

from fixtures import samples
from fixtures.servers import certificate, nginx
from support import BUILD, run, sh

WHEEL = next((BUILD / "dist").glob("*.whl"))
USER = 1000
STEPS = "lora=adapter,cast=q8_0"


def test_it_is_one_small_wheel_for_every_python():
    assert re.fullmatch(r"ztfs-[\d.]+-py3-none-manylinux_2_28_x86_64.whl", WHEEL.name)
    assert WHEEL.stat().st_size <= 15_000_000


def test_what_is_bundled_has_its_license_and_no_path_of_the_build():
    with zipfile.ZipFile(WHEEL) as wheel:
        names = wheel.namelist()
        listed = wheel.read(next(name for name in names if name.endswith("bundled/README")))
        packages = re.findall(r"^(\S+) \S+\n  license: .+\n  source: \w+://", listed.decode(), re.M)
        assert {"libfuse3", "libcurl", "hdf5", "nettle", "openssl"} <= set(packages)
        for package in packages:
            assert re.search(f"bundled/{package}/(?!recipe/).", "\n".join(names)), package
        for name in names:
            assert wheel.read(name).count(bytes(BUILD)) == 0, name


def inside(root, line, user=USER):
    """No mount or process outlives the line."""
    done = subprocess.run(
        ["unshare", "--mount", "--pid", "--kill-child", f"--mount-proc={root}/proc", "chroot",
         f"--userspec={user}:{user}", root, "bash", "-ec", f"cd; {line}; exit"],
        env={"PATH": "/home/user/env/bin:/usr/sbin:/usr/bin", "HOME": "/home/user"}, text=True,
        stdin=subprocess.DEVNULL, capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module", params=os.environ["ROOTS"].split(), ids=os.path.basename)
def root(request):
    with tempfile.TemporaryDirectory(dir=Path(request.param).parent) as folder:
        root = Path(folder, "root")
        subprocess.run(["cp", "-a", request.param, root], check=True)
        home = root / "home/user"
        home.mkdir()
        version = inside(root, "python3 -V").split()[1]
        subprocess.run([BUILD / "wheel/tools/bin/pip", "download", "--quiet", "--only-binary=:all:",
                        f"--python-version={version}", f"--dest={home}", "numpy"], check=True)
        shutil.copy(WHEEL, home)
        samples.write_family(home)
        with h5py.File(home / "m.h5", "w") as file:
            file.create_dataset("w", data=np.frombuffer(b"read", np.uint8), compression="gzip")
        os.chown(home, USER, USER)
        inside(root, "test -z $(command -v cc fusermount3); test ! -e /dev/fuse;"
                     " python3 -m venv env; pip install --no-index --no-compile -f . ./ztfs-*.whl")
        yield root


def test_an_ordinary_user_merges_and_quantizes(root):
    inside(root, f"ztfs convert -o {STEPS} base command.zt; python -c \"import ztfs;"
                 f" ztfs.open('base', '{STEPS}').export('module.zt')\"")
    home = root / "home/user"
    for output in "command.zt", "module.zt":
        run("diff", "-a", STEPS, "base", output, cwd=home)
        assert b"q8_0" in run("ls", home / output).stdout


def test_it_has_every_format_and_finds_the_hdf5_helper(root):
    assert run("--version").stdout.decode().splitlines()[1] in inside(root, "ztfs --version")
    assert inside(root, "ztfs cat m.h5 w; python -c \"import ztfs;"
                        " print(bytes(ztfs.load_file('m.h5')['w']))\"") == "readb'read'\n"


def test_https_trusts_what_the_system_does_and_nothing_else(root):
    samples.write(Path("."))
    with nginx(Path("."), tls=certificate(Path(".").absolute())) as url:
        line = f"python -c \"import ztfs; print(len(ztfs.load_file('{url}/model.gguf')))\" 2>&1"
        assert "certificate" in inside(root, f"{line} || true")
        with open(root / "etc/ssl/certs/ca-certificates.crt", "a") as authorities:
            authorities.write(Path("certificate.pem").read_text())
        assert inside(root, line) == "3\n"


def test_the_confined_server_mounts_where_the_system_allows_it(root):
    assert "/dev/fuse" in inside(root, "! ztfs base mnt 2>&1")
    sh("mknod -m 666 $ROOT/dev/fuse c 10 229", ROOT=root)
    shown = inside(root, """python -c "import ztfs
with ztfs.mount('m.h5') as path, ztfs.mount('base', 'view=source,passthrough') as view:
    (path / 'staging/v').write_bytes((path / 'w').read_bytes())
    (view / 'model.safetensors').read_bytes()
    print((view / '.ztfs/status').read_text())"; test "$(ztfs cat m.h5 v)" = read""", user=0)
    status = json.loads(shown)
    assert status["counters"]["passthrough_opens"] == 1
    assert {"seccomp", "landlock"} <= set(status["confinement"].split())

    sh("install -m 4755 /usr/bin/fusermount3 $ROOT/usr/bin", ROOT=root)
    inside(root, f"useradd --uid {USER} user; ln -sf ../proc/self/mounts /etc/mtab", user=0)
    assert "norm.weight" in inside(root, "ztfs -o lora=adapter base mnt; ls mnt; ztfs umount mnt")
