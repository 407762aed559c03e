"""The four ways to use a container, with podman and a root made of the host's own programs."""

import ctypes
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
import yaml

from fixtures.daemons import DATA, cleared, has_ended, model, running, wait_until
from fixtures.remote import write_model
from fixtures.servers import Server
from fixtures.users import NOBODY, OWNER, STRANGER, give, sh_as
from support import BUILD, ROOT, TIMEOUT, is_mounted, mounted, run, sh, status

MS_NOSUID_NODEV = 2 | 4
FUSE_FLAGS = ["--device", "/dev/fuse", "--cap-add", "SYS_ADMIN",
              "--security-opt", "apparmor=unconfined"]
PODMAN = ["podman", "--cgroup-manager=cgroupfs", "--events-backend=file", "--runtime=runc",
          "--storage-driver=vfs", "--root=/run/podman-root", "--runroot=/run/podman-state"]


def make_root(root, *programs):
    libraries = re.findall(r"(/\S+) \(0x", sh(f"ldd {' '.join(programs)}").stdout)
    libraries += re.findall(r"=> (\S+/libgcc_s.so.1)", sh("ldconfig -p").stdout)
    for file in {*programs, *libraries}:
        copy = root / file.lstrip("/")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy)
    return root


@pytest.fixture(scope="module")
def podman(own_namespace):
    """The command up to its image. All that it keeps is in the namespace's own /run."""
    image = make_root(Path("/run/image"), *map(shutil.which, "ztfs sh cp cmp sync".split()))

    def command(*flags):
        reports = os.environ["ZTFS_REPORTS"]
        return [*PODMAN, "run", "--rm", "--network=none", "--ulimit=nofile=1024:1024",
                "--ulimit=nproc=1024:1024", f"--timeout={TIMEOUT}", "--env=ZTFS_REPORTS",
                "--env=*SAN_OPTIONS", f"--volume={reports}:{reports}", *flags, "--rootfs", image]
    return command


def contained(command, script):
    done = subprocess.run([*command, "sh", "-ec", script], capture_output=True, text=True,
                          stdin=subprocess.DEVNULL, timeout=TIMEOUT)
    return done.returncode, done.stderr


def test_a_mount_of_the_host_is_bound_into_a_container(podman):
    give(OWNER, ".", model())
    Path("expected").write_bytes(DATA)
    with mounted("m.safetensors", "allow_other") as root:
        volumes = ["-v", f"{root}:/model", "-v", f"{os.getcwd()}/expected:/expected:ro"]
        stranger, owner = (podman(*volumes, f"--user={user}") for user in (STRANGER, OWNER))
        stage = "cp /model/w /model/staging/copy; sync /model/staging"
        assert contained(stranger, "cmp /model/w /expected") == (0, "")
        assert "Permission denied" in contained(stranger, stage)[1]
        assert contained(owner, stage) == (0, "")
        assert (root / "copy").read_bytes() == DATA
    assert run("cat", "m.safetensors", "copy").stdout == DATA


def test_a_container_with_the_device_mounts(podman):
    source = model("models/m.safetensors")
    volume = ["-v", f"{source.parent}:/models"]
    script = ("ztfs /models/m.safetensors /mnt/m; cp /mnt/m/w /mnt/m/staging/copy; "
              "sync /mnt/m/staging; ztfs umount /mnt/m")
    code, complaint = contained(podman(*volume), script)
    assert code == 1 and "--device /dev/fuse --cap-add SYS_ADMIN" in complaint
    assert contained(podman(*volume, *FUSE_FLAGS), script) == (0, "")
    assert run("cat", source, "copy").stdout == DATA


def test_a_sidecar_shares_its_mount_and_ends_on_sigterm(podman):
    """As in the Kubernetes example, ztfs is the first process and its mount propagates out."""
    Path("tensors").mkdir()
    sh("mount -t tmpfs --make-shared tensors tensors")
    flags = ["-v", f"{model()}:/m.safetensors:ro", "-v", f"{os.getcwd()}/tensors:/tensors:rshared",
             f"--pidfile={os.getcwd()}/pid"]
    try:
        with cleared("tensors/m") as root, running(
                *podman(*flags, *FUSE_FLAGS), "ztfs", "-f", "-o", "ro,allow_other",
                "/m.safetensors", "/tensors/m") as container:
            wait_until(lambda: is_mounted(root) or container.poll() is not None)
            assert (root / "w").read_bytes() == DATA
            # Not through podman, which passes signals on only some time after the start.
            os.kill(int(Path("pid").read_text()), signal.SIGTERM)
            assert container.wait(TIMEOUT) == 0
            assert not is_mounted(root) and not root.exists()
    finally:
        sh("umount -l tensors")


def as_podman_can_play(pod, image, endpoint):
    """Podman 4 has no sidecars and no startup probes, and propagates mounts only in host paths."""
    spec = pod["spec"]
    [sidecar], [application] = spec.pop("initContainers"), spec["containers"]
    spec.update(containers=[sidecar, application], hostNetwork=True, restartPolicy="Never")
    for container in spec["containers"]:
        container.update(image=image, imagePullPolicy="Never")
    del sidecar["restartPolicy"]
    sidecar["command"] = ["ztfs"]
    assert sidecar.pop("envFrom") == [{"secretRef": {"name": "model-store", "optional": True}}]
    assert spec.pop("serviceAccountName") == "model-reader"
    sidecar["env"] = [{"name": name, "value": value} for name, value in {
        "AWS_ENDPOINT_URL": endpoint, "AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "word",
        **{name: value for name, value in os.environ.items() if "SAN_OPTIONS" in name}}.items()]
    probe = " ".join(sidecar.pop("startupProbe")["exec"]["command"])
    application["command"] = ["sh", "-c", f"until {probe}; do sleep 0.1; done; "
                                          "cp /shared/llama/model.safetensors /shared/copy"]
    spec["volumes"] = [{"name": name, "hostPath": {"path": os.path.abspath(name)}}
                       for name in (volume["name"] for volume in spec["volumes"])]
    return pod


def test_the_kubernetes_example_serves_a_model_from_s3():
    write_model(source := Path("www/models/llama/model.safetensors"))
    listings = {"": "<CommonPrefixes><Prefix>llama/</Prefix></CommonPrefixes>",
                "llama/": f"<Contents><Key>llama/{source.name}</Key>"
                          f"<Size>{source.stat().st_size}</Size>"
                          f"<ETag>{source.stat().st_mtime_ns:x}</ETag></Contents>"}
    shutil.copy(BUILD / "ztfs-fetch", "/usr/local/bin")
    make_root(Path("image"), *map(shutil.which, "ztfs ztfs-fetch sh cp sleep".split()))
    # Podman must not raise limits, nor look for a network of its own.
    Path("containers.conf").write_text('[containers]\nnetns = "host"\ndefault_ulimits = '
                                       '["nofile=1024:1024", "nproc=1024:1024"]\n')
    podman = f"CONTAINERS_CONF=$PWD/containers.conf {' '.join(PODMAN)}"
    sh(f"tar -cf image.tar -C image . && "
       f"{podman} import --change 'ENV PATH={os.environ['PATH']}' image.tar localhost/ztfs:test && "
       "mkdir cache shared && mount -t tmpfs --make-shared shared shared")
    with Server(Path("www")) as store:
        store.fault = lambda request: "prefix" in request.query and request.reply(200, (
            f"<ListBucketResult>{listings[request.query['prefix']]}</ListBucketResult>").encode())
        example = yaml.safe_load((ROOT / "systemd/examples/kubernetes.yaml").read_text())
        Path("pod.yaml").write_text(
            yaml.safe_dump(as_podman_can_play(example, "localhost/ztfs:test", store.url)))
        try:
            sh(f"{podman} kube play pod.yaml")
            assert sh(f"{podman} wait ztfs-example-application").stdout == "0\n"
            assert Path("shared/copy").read_bytes() == source.read_bytes()
            assert b"s3://models/llama/" in run("cache", "-o", "cachedir=cache").stdout
        finally:
            sh(f"{podman} pod rm --all --force --time 10; umount -l shared")


def children(pid):
    found = subprocess.run(["ps", "-o", "pid=", "--ppid", str(pid)], capture_output=True)
    return [int(word) for word in found.stdout.split()]


def test_the_first_process_stays_in_the_foreground_and_reaps():
    with cleared("mnt") as root, running("unshare", "--pid", "--kill-child", "ztfs", model(),
                                         root) as outer:
        wait_until(lambda: is_mounted(root))
        assert (root / "w").read_bytes() == DATA
        [first] = children(outer.pid)
        [server] = children(first)
        sh(f"nsenter --pid --target {first} sh -c 'sleep 600 > /dev/null 2>&1 &'")
        [orphan] = set(children(first)) - {server}
        os.kill(orphan, signal.SIGKILL)
        wait_until(lambda: children(first) == [server])
        os.kill(first, signal.SIGTERM)
        assert outer.wait(TIMEOUT) == 0 and has_ended(server) and not is_mounted(root)


def test_a_user_namespace_needs_no_privilege():
    give(NOBODY, ".", model())
    sh_as(NOBODY, "unshare -Urm sh -ec 'ztfs m.safetensors mnt; trap \"ztfs umount mnt\" EXIT; "
                  "cp mnt/w mnt/staging/copy; sync mnt/staging'")
    assert run("cat", "m.safetensors", "copy").stdout == DATA and not Path("mnt").exists()


def test_a_descriptor_from_a_privileged_helper_is_served():
    Path("mnt").mkdir()
    give(NOBODY, ".", model())
    device = os.open("/dev/fuse", os.O_RDWR)
    os.unlink("/dev/fuse")
    data = f"fd={device},rootmode=40000,user_id=0,group_id=0,allow_other,default_permissions"
    command = ["ztfs", "-f", "m.safetensors", f"/dev/fd/{device}"]
    as_nobody = dict(user=NOBODY, group=NOBODY, extra_groups=[], pass_fds=[device])

    with running(*command, **as_nobody) as too_early:
        assert too_early.wait(TIMEOUT) == 1 and "must be mounted" in too_early.stderr.read()
    assert ctypes.CDLL(None).mount(b"model", b"mnt", b"fuse.ztfs", ctypes.c_ulong(MS_NOSUID_NODEV),
                                   data.encode()) == 0
    with cleared("mnt") as root, running(*command, **as_nobody) as server:
        os.close(device)
        assert "seccomp" in status(root)["confinement"]
        sh("cp mnt/w mnt/staging/copy && sync mnt/staging && umount mnt")
        assert server.wait(TIMEOUT) == 0
    assert run("cat", "m.safetensors", "copy").stdout == DATA
