"""The core and the sidecar each read a folder, and must refuse the same paths in the same words."""

import os

import pytest

from logic_actors.sources.reader import MOST_FILE_BYTES, FolderReader, FolderUnreachable, UnreadableFile, digest_of
from sidecar.logicar import digest_inside, read_inside


async def test_only_plain_files_inside_the_folder_are_read(tmp_path):
    folder, outside = tmp_path / "work", tmp_path / "outside.py"
    folder.mkdir()
    for file in (outside, folder / "real.py", folder / "huge"):
        file.write_text("x = 1\n")
    os.truncate(folder / "huge", MOST_FILE_BYTES + 1)
    links = {"out.py": outside, "up": tmp_path, "loop": folder / "loop", "alias.py": folder / "real.py"}
    for name, target in links.items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe")

    escapes = ["../outside.py", str(outside), "out.py", "up/outside.py", "loop/../out.py"]
    refused = [*escapes, "gone.py", ".", "pipe", "loop", "huge", "a\0b", "a" * 5000]
    files = await FolderReader(folder).read([*refused, "alias.py"])
    assert files["alias.py"] == read_inside(folder, "alias.py") == b"x = 1\n"
    digests = {path: digest_of(content) for path, content in files.items()}
    assert await FolderReader(folder).digests(list(files)) == digests
    assert {path: digest_inside(folder, path, {}) for path in files} == digests
    for path in refused:
        with pytest.raises((OSError, ValueError)) as refusal:
            read_inside(folder, path)
        assert files[path] == UnreadableFile(str(refusal.value), refusal.type is FileNotFoundError)


async def test_a_folder_that_is_gone_says_nothing_about_its_files(tmp_path):
    with pytest.raises(FolderUnreachable):
        await FolderReader(tmp_path / "gone").read(["a.py"])
