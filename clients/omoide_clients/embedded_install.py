"""Installing what the embedded model needs. `make chat` runs this file before it starts."""

import importlib
import shutil
import subprocess
import sys
from importlib.metadata import requires
from importlib.util import find_spec

from omoide.base.errors import OmoideError, SettingsError
from omoide_clients import model_choice
from omoide_clients.terminal import at_terminal, tell

_CUDA = (
    "pip found no CPU build of PyTorch, so it takes the CUDA build, of several GB. To avoid that, press "
    "Ctrl-C, and set PIP_EXTRA_INDEX_URL to the index for CPUs that PyTorch's instructions give."
)


def is_installed() -> bool:
    return bool(find_spec("torch") and find_spec("transformers"))


def install() -> None:
    """Install the "embedded" extra into this Python, without CUDA where there is no use for it."""
    tell("Installing PyTorch, to run a small model on this machine.")
    extra = [each.partition(";")[0].strip() for each in requires("omoide") or [] if "embedded" in each]
    if sys.platform == "linux" and not shutil.which("nvidia-smi"):
        [torch] = [each for each in extra if each.startswith("torch==")]
        if not _pip_install(f"{torch}+cpu", errors=subprocess.DEVNULL):
            tell(_CUDA)
    if not _pip_install(*extra):
        raise SettingsError('pip failed. Install omoide with its "embedded" extra, or run `omoide setup`.')
    importlib.invalidate_caches()


def _pip_install(*requirements: str, errors: int | None = None) -> bool:
    command = [sys.executable, "-m", "pip", "install", *requirements]
    return subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr, stderr=errors).returncode == 0


if __name__ == "__main__":
    try:
        will_be_asked = at_terminal() and model_choice.is_unchosen()
        if model_choice.needs_embedded_model() and not will_be_asked and not is_installed():
            install()
    except OmoideError as error:
        sys.exit(f"omoide: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
