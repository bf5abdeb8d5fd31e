"""The embedding model's files in a store: fetching them, and telling whether they can be used."""

import hashlib
import os
import shlex
import shutil
import tempfile
from importlib.util import find_spec
from pathlib import Path

from logic_actors.errors import Code, ToolError

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
NETWORK = "onnx/model_quantized.onnx"
TOKENIZER = "tokenizer.json"
# Stored vectors and the thresholds hold for exactly these bytes.
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_SHA256 = {
    NETWORK: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
    TOKENIZER: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
}
_INSTALL_ADVICE = "Install logic-actors with its [semantic] extra (in a checkout: scripts/setup semantic)."


class UnusableModel(Exception):
    """The embedding model cannot be loaded."""


def model_folder(store: Path) -> Path:
    return store / ".models" / "all-MiniLM-L6-v2"


def has_libraries() -> bool:
    return all(find_spec(name) for name in ("numpy", "onnxruntime", "tokenizers"))


def require_libraries() -> None:
    if not has_libraries():
        raise ModuleNotFoundError("the libraries that run it are not installed")


def fetch_command(store: Path) -> str:
    return f"logic-actors semantic fetch --store {shlex.quote(str(store))}"


def unusable(store: Path, fault: Exception) -> str:
    """Return the message that says why the model cannot be loaded, and what to do."""
    reason = str(fault).strip().partition("\n")[0].rstrip(".")
    advice = f"`{fetch_command(store)}` repairs it." if isinstance(fault, UnusableModel) else _INSTALL_ADVICE
    return f"The embedding model is not in use, so only words are matched: {reason}. {advice}"


def model_fault(store: Path, expected: bool = False) -> str | None:
    """Return what is wrong with the store's model, if it has one or is `expected` to."""
    folder = model_folder(store)
    try:
        if expected or folder.exists():
            require_libraries()
            for name in _SHA256:
                read_checked(folder, name)
    except (UnusableModel, ImportError) as fault:
        return unusable(store, fault)
    return None


def read_checked(folder: Path, name: str) -> bytes:
    try:
        content = (folder / name).read_bytes()
    except FileNotFoundError:
        raise UnusableModel(f"{folder / name} is missing") from None
    except OSError as error:
        raise UnusableModel(f"{folder / name} cannot be read ({error.strerror})") from None
    if hashlib.sha256(content).hexdigest() != _SHA256[name]:
        raise UnusableModel(f"{folder / name} is damaged (its checksum is wrong)")
    return content


def fetch(store: Path, copy_of: Path | None = None) -> None:
    """Puts whichever files are missing or damaged into the store, from the hub or from a copy of the repository."""
    if not has_libraries() or (copy_of is None and not find_spec("huggingface_hub")):
        raise ToolError(Code.UNSUPPORTED, f"The libraries that run the model are not installed. {_INSTALL_ADVICE}")
    folder = model_folder(store)
    wanted = [name for name in _SHA256 if not _is_sound(folder, name)]
    if not wanted:
        os.utime(folder)  # a server that once failed to load the model tries again when the folder changes
        return
    for private in (store, folder.parent):
        private.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        staged = Path(scratch, "staged")
        (staged / NETWORK).parent.mkdir(mode=0o700, parents=True)
        staged.chmod(0o700)
        for name in _SHA256:
            source = folder if name not in wanted else copy_of or _download(name, Path(scratch, "hub"))
            try:
                (staged / name).write_bytes(read_checked(source, name))
            except UnusableModel as fault:
                raise ToolError(Code.INVALID_REQUEST, f"That is no copy of {REPOSITORY}: {fault}.") from None
            (staged / name).chmod(0o600)
        # Running servers start using the model when its folder appears, so it must appear complete.
        shutil.rmtree(folder, ignore_errors=True)
        os.replace(staged, folder)


def remove_model(store: Path) -> None:
    if (folder := model_folder(store)).exists():
        shutil.rmtree(folder)


def _is_sound(folder: Path, name: str) -> bool:
    try:
        read_checked(folder, name)
    except UnusableModel:
        return False
    return True


def _download(name: str, folder: Path) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        hf_hub_download(REPOSITORY, name, revision=_REVISION, local_dir=folder)
    except Exception as error:  # the hub's client raises those of whichever HTTP library it uses
        reason = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise ToolError(
            Code.BUSY,
            f"Could not download {REPOSITORY}: {reason}. Try again, or give a copy of that repository with --from DIR.",
        ) from None
    return folder
