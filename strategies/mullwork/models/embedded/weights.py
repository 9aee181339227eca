"""Find the GGUF file that a `local:` name stands for, fetching it the first time."""

import re
import shutil
import sys
from pathlib import Path

from filelock import FileLock
from huggingface_hub import hf_hub_download, list_repo_files
from platformdirs import user_cache_path

from mullwork.core.types.errors import Refused

_REPOSITORY = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?::([\w.-]+))?")
_PREFERRED_QUANTISATIONS = ("q8_0", "q4_k_m")
_TOKENIZER = re.compile(
    r"tokenizer(_config)?\.json|special_tokens_map\.json|merges\.txt|chat_template\.jinja"
)


def find_weights(name: str) -> Path:
    """`name` is a file, or a repository with perhaps a quantisation: `owner/repo:Q4_K_M`."""
    path = Path(name).expanduser()
    repository = _REPOSITORY.fullmatch(name)
    if path.is_file():
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise Refused(f"{path} is not a GGUF file.")
        return path
    if not repository or (name.lower().endswith(".gguf") and not repository[2]):
        raise Refused("Give the path of a GGUF file that exists, or a repository as owner/name.")
    target = user_cache_path("mullwork") / "models" / f"{re.sub('[/:]', '--', name)}.gguf"
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"):
            if not target.exists():  # another process may have made it while we waited
                scratch = Path(f"{target}.part")
                scratch.mkdir(exist_ok=True)
                _fetch(repository[1], repository[2], scratch).replace(target)
                shutil.rmtree(scratch)
    return target


def _fetch(repository: str, quantisation: str | None, scratch: Path) -> Path:
    files = list_repo_files(repository)
    print(f"Fetching {repository}. This happens once.", file=sys.stderr)
    if chosen := _choose_gguf(files, quantisation):
        return Path(hf_hub_download(repository, chosen, local_dir=scratch))
    shards = [file for file in files if re.fullmatch(r"model[\w-]*\.safetensors", file)]
    if quantisation or not shards:
        wanted = f"{quantisation} GGUF file" if quantisation else "GGUF file or safetensors"
        raise Refused(f"The repository has no {wanted}. Name another, or a GGUF file's path.")
    from mullwork.models.embedded.convert import Checkpoint

    def download(file: str) -> Path:
        return Path(hf_hub_download(repository, file))

    config = download("config.json")
    for file in filter(_TOKENIZER.fullmatch, files):
        download(file)
    checkpoint = Checkpoint(config.parent)  # refuses before the large download
    checkpoint.write(list(map(download, shards)), scratch / "converted.gguf")
    return scratch / "converted.gguf"


def _choose_gguf(files: list[str], quantisation: str | None) -> str | None:
    whole = [
        file for file in files if file.endswith(".gguf") and not re.search(r"mmproj|-of-\d", file)
    ]
    marks = (quantisation.lower(),) if quantisation else (*_PREFERRED_QUANTISATIONS, "")
    return next((file for mark in marks for file in whole if mark in file.lower()), None)
