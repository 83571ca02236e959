"""Each fault ends, after a rerun, with the files of an undisturbed run."""

import errno
import os
import re
import shutil
from pathlib import Path

import pytest
from filelock import FileLock


def leftovers(project, stage):
    return [path.name for path in project.results.glob(f"work/{stage}/*/**/.*") if "snakemake" not in path.name]


def assert_a_rerun_mends(project, undisturbed, stage):
    stage = "skim" if stage == "simulate" else stage  # a ROOT file holds the time that it was written
    project.run("--until", stage)
    assert project.digests(stage) == undisturbed.digests(stage)


@pytest.mark.parametrize(
    ("stage", "file"), [("simulate", "events.root"), ("skim", "skim.parquet"), ("cache", "validation.parquet")]
)
def test_sigkill_in_the_middle_of_a_file(stage, file, project, undisturbed):
    project.take_from(undisturbed, before=stage)
    killed = project.start("--until", stage, KILL_WRITING=file)
    project.finish(killed, succeeds=False)
    assert killed.returncode == -9
    assert leftovers(project, stage)
    assert_a_rerun_mends(project, undisturbed, stage)
    assert not leftovers(project, stage)


def test_sigkill_in_the_middle_of_an_epoch(project, undisturbed):
    project.take_from(undisturbed, before="train")
    project.start_until_training_stalls()
    assert "Another run is writing" in project.run("--until", "train", succeeds=False)
    project.kill()
    project.run("--until", "train")
    assert re.search(r"resumes in epoch 1, after [1-4]00 jets", project.log("train", "net"))
    assert project.digests("train") == undisturbed.digests("train")
    assert not list(project.results.glob("work/train/*/checkpoints"))


def test_sigkill_of_one_of_two_training_processes(project, undisturbed):
    project.take_from(undisturbed, before="train")
    project.study["models"]["net"]["devices"] = 2
    project.run("--until", "train")
    expected = project.digests("train")
    shutil.rmtree(*project.results.glob("work/train/net-*"))
    (project.folder / "die").touch()
    project.run("--until", "train", "--retries", "1")
    assert len(re.findall(r"resumes in epoch 1, after [1-4]00 jets", project.log("train", "net"))) == 1
    assert project.digests("train") == expected


@pytest.fixture
def small_disk(tmp_path):
    """A folder on a small file system, and a file that fills all of that but a few pages."""
    with FileLock(Path.home() / "small.lock"):
        folder, filler = Path("/srv/small", tmp_path.name), Path("/srv/small/filler")
        folder.mkdir()
        with filler.open("wb", buffering=0) as stream, pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):  # noqa: PT012
            for _ in range(64):
                stream.write(bytes(1 << 20))
        os.truncate(filler, filler.stat().st_size - 4 * 4096)
        yield folder, filler
        filler.unlink(missing_ok=True)


@pytest.mark.parametrize("stage", ["simulate", "skim", "cache", "train"])
def test_a_full_disk(stage, project, undisturbed, small_disk):
    folder, filler = small_disk
    project.take_from(undisturbed, before=stage)
    (project.results / "work").mkdir(parents=True, exist_ok=True)
    shutil.rmtree(project.results / "work" / stage, ignore_errors=True)
    (project.results / "work" / stage).symlink_to(folder)
    said = project.run("--until", stage, succeeds=False)
    assert re.search(rf"Error: Cannot write to .*{stage}.*No space left.*Free some space", said)
    assert "Traceback" not in project.log(stage)
    assert not leftovers(project, stage)
    filler.unlink()
    assert_a_rerun_mends(project, undisturbed, stage)


def test_a_truncated_cache_file_is_named_and_then_rebuilt(project, undisturbed):
    project.take_from(undisturbed, before="train")
    (path,) = project.results.glob("work/cache/*/train.parquet")
    os.truncate(path, path.stat().st_size // 2)
    said = project.run("--until", "train", succeeds=False)
    assert re.search(rf"Error: {re.escape(str(path.relative_to(project.folder)))} .*Delete it and run again", said)
    path.unlink()
    assert_a_rerun_mends(project, undisturbed, "train")
