"""Run a command beside Slurm and HTCondor: python sandbox.py TOOLS COMMAND..., as root.

All of it happens in namespaces of its own. The only network is loopback, every daemon ends with the command, and the
command runs as an ordinary user who exists only there. TOOLS is the folder that install.py filled.
"""

import os
import secrets
import stat
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
USER, UID, HOME = "physicist", 54321, "/srv/home"
AS_USER = ["setpriv", f"--reuid={UID}", f"--regid={UID}", "--clear-groups"]
PROGRAMS = [Path(sys.executable).parent, "/srv/tools/htcondor/usr/bin", "/srv/tools/htcondor/usr/sbin"]
ENVIRONMENT = {
    "PATH": ":".join(map(str, [*PROGRAMS, "/usr/sbin", "/usr/bin", "/sbin", "/bin"])),
    "PYTHONPATH": str(HERE.parents[1] / "src"),
    "HOME": HOME,
    "TMPDIR": HOME,
    "USER": USER,
    "LANG": "C.UTF-8",
    "OMP_NUM_THREADS": "1",
    "NUMBA_CACHE_DIR": f"{HOME}/numba",
    "CONDOR_CONFIG": str(HERE / "site" / "condor_config"),
    "JETLOOM_TEST_SITE": "/srv",
}


def shown_to_the_user(needed):
    """bwrap's options that replace each private folder above these by one that holds only them."""
    private = {folder for path in needed for folder in path.parents if not folder.stat().st_mode & stat.S_IXOTH}
    options = [word for folder in sorted(private) for word in ("--tmpfs", folder)]
    for path in sorted(needed):
        options += [word for folder in reversed(path.parents[:-1]) for word in ("--dir", folder)]
        options += ["--ro-bind", path, path]
    return options


def enter(tools, command):
    with tempfile.TemporaryDirectory(prefix="jetloom-site-") as name:
        site = Path(name)
        site.chmod(0o755)
        (site / "passwd").write_text(f"{Path('/etc/passwd').read_text()}{USER}:x:{UID}:{UID}::{HOME}:/bin/bash\n")
        (site / "group").write_text(f"{Path('/etc/group').read_text()}{USER}:x:{UID}:\n")
        options = [
            *("--unshare-net", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--hostname", "localhost"),
            *("--die-with-parent", "--dev-bind", "/", "/", "--proc", "/proc", "--tmpfs", "/run"),
            *shown_to_the_user(
                {*filter(Path.exists, HERE.parents[1].iterdir()), tools, Path(sys.prefix), Path(sys.base_prefix)}
            ),
            *("--bind", site, "/srv", "--symlink", tools, "/srv/tools"),
            *("--perms", "1777", "--size", 32 << 20, "--tmpfs", "/srv/small"),  # a disk to fill
            *("--ro-bind", site / "passwd", "/etc/passwd", "--ro-bind", site / "group", "/etc/group"),
            *("--ro-bind", HERE / "site" / "slurm", "/etc/slurm"),  # the plugin's inner srun is denied SLURM_CONF
        ]
        inside = ["bwrap", *options, sys.executable, __file__, "--inside", *command]
        return subprocess.call(list(map(str, inside)), env=ENVIRONMENT, timeout=3600)


def run(*command):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout


def start_slurm():
    run("ip", "address", "add", "127.0.0.2/8", "dev", "lo")  # with 127.0.0.1 alone, Slurm resolves no address
    for folder in ("/run/munge", "/srv/slurm/state", "/srv/slurm/spool"):
        Path(folder).mkdir(parents=True)
    run("mungekey", "--create", "--keyfile=/srv/slurm/key")
    run("munged", *(f"--{name}-file=/srv/slurm/{name}" for name in ("key", "log", "seed")))
    run("slurmctld")
    run("slurmd")


def start_htcondor():
    folders = [f"{HOME}/condor/{name}" for name in ("log", "spool", "execute", "run", "lock", "keys", "tokens")]
    run(*AS_USER, "mkdir", "-p", *folders)
    write_private(f"{HOME}/condor/keys/POOL", secrets.token_hex(32))
    write_private(f"{HOME}/condor/tokens/user", run(*AS_USER, "condor_token_create", "-identity", f"{USER}@test"))
    run(*AS_USER, "condor_master")


def write_private(path, text):
    Path(path).touch(0o600)
    Path(path).write_text(text)
    os.chown(path, UID, UID)


def wait_for(answer, *command):
    for _ in range(120):
        if answer in (done := subprocess.run([*AS_USER, *command], capture_output=True, text=True)).stdout:
            return
        time.sleep(0.5)
    sys.exit(f"{command[0]} never said {answer!r}: {done.stdout}{done.stderr}")


def inside(command):
    Path(HOME).mkdir()
    os.chown(HOME, UID, UID)
    start_slurm()
    start_htcondor()
    wait_for("idle", "sinfo")
    wait_for("Unclaimed", "condor_status")
    wait_for("0 jobs", "condor_q")
    return subprocess.call([*AS_USER, *command])


if __name__ == "__main__":
    os.umask(0o022)
    first, *rest = sys.argv[1:]
    sys.exit(inside(rest) if first == "--inside" else enter(Path(first).resolve(), rest))
