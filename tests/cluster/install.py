"""Install Slurm, HTCondor and XRootD for the cluster tests: python install.py FOLDER, as root on Debian.

Slurm becomes a system package, and the others go into FOLDER. What is there already is kept.
"""

import platform
import shutil
import subprocess
import sys
from pathlib import Path

PACKAGES = {
    "bwrap": "bubblewrap",
    "ip": "iproute2",
    "munged": "munge",
    "patchelf": "patchelf",
    "sbatch": "slurm-client",
    "slurmctld": "slurmctld",
    "slurmd": "slurmd",
}
PLUGIN = ["snakemake-executor-plugin-htcondor==0.3.0", "htcondor==24.12.24"]


def run(*command):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout


def system_packages():
    if missing := [package for program, package in PACKAGES.items() if not shutil.which(program)]:
        update_lists()
        run("env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "install", "--yes", "--no-install-recommends", *missing)


def update_lists():
    subprocess.run(["apt-get", "update", "-qq"], check=False)  # an unrelated source may be out of reach


def htcondor(folder):
    """Debian 12 has no HTCondor and conda-forge has no daemons, so Debian 13's is unpacked beside its own libc."""
    apt = folder / "apt"
    for name in ("lists/partial", "archives/partial", "sources.list.d"):
        (apt / name).mkdir(parents=True)
    update_lists()
    mirror = run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").split()[0]
    keys = "/usr/share/keyrings/debian-archive-keyring.gpg"
    (apt / "sources.list").write_text(f"deb [signed-by={keys}] {mirror} trixie main\n")
    (apt / "status").touch()
    places = {"Etc::sourcelist": "sources.list", "Etc::sourceparts": "sources.list.d", "Cache": ""}
    places |= {"State::lists": "lists", "State::status": "status"}
    private = ["apt-get", *(f"-oDir::{key}={apt / name}" for key, name in places.items()), "-oAcquire::Languages=none"]
    run(*private, "update")
    run(*private, "install", "--yes", "--download-only", "--no-install-recommends", "condor")
    for package in apt.glob("archives/*.deb"):
        if package.name.startswith(("condor", "lib", "zlib")) and not package.name.startswith(("libperl", "libpython")):
            run("dpkg", "--extract", package, folder)
    shutil.rmtree(apt)
    use_own_libc(folder / "usr")


def use_own_libc(usr):
    libraries = usr / "lib" / f"{platform.machine()}-linux-gnu"
    loader = next(libraries.glob("ld-linux*"))
    search = ":".join(map(str, (libraries, libraries / "condor", usr / "lib", usr / "lib" / "condor")))
    for program in [*usr.glob("*bin/condor_*"), *usr.glob("libexec/condor/*")]:
        if program.is_file() and not program.is_symlink() and b"/ld-linux" in program.read_bytes()[:4096]:
            run("patchelf", "--set-interpreter", loader, program)
            run("patchelf", "--force-rpath", "--set-rpath", search, program)


def plugin(folder):
    """Not in the environment itself, where it would make every call of Snakemake warn that there is no pool."""
    run(sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", folder, *PLUGIN)


def xrootd(folder):
    run("micromamba", "create", "--yes", "--quiet", "--prefix", folder, "--channel", "conda-forge", "xrootd=5")


def install(tools):
    system_packages()
    for step in (htcondor, plugin, xrootd):
        folder = tools / step.__name__
        if not (folder / "ready").exists():
            print(f"Installing {folder}", flush=True)
            shutil.rmtree(folder, ignore_errors=True)
            step(folder)
            (folder / "ready").touch()


if __name__ == "__main__":
    install(Path(sys.argv[1]).absolute())
