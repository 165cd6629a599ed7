"""The embedded model's weights, and the one thing that they do: score the next token."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import Any

from omoide.base.errors import ModelError, SettingsError

_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_FEW_TOKENS = 12
_LOOP_TOKENS = 32  # a run this long, said twice, is a model going round in circles


class StoppedError(Exception):
    pass


@dataclass
class Reading:
    """The tokens that the network last read for one purpose, so that it need not read them again."""

    tokens: list[int] = field(default_factory=list)
    cache: Any = None


class Network:
    def __init__(self, name: str) -> None:
        os.environ.setdefault("HF_HUB_VERBOSITY", "error")
        os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
        try:
            import torch
            import transformers
        except ImportError:
            raise SettingsError(
                "No model is set up. Run `omoide setup`, set OPENAI_API_KEY or OPENAI_BASE_URL, "
                'or install omoide with its "embedded" extra to run a small one here.'
            ) from None
        folder = _download(name)
        transformers.logging.disable_progress_bar()
        self._tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=str(folder / "tokenizer.json"))
        self._model = transformers.AutoModelForCausalLM.from_pretrained(folder).requires_grad_(False)
        self._model.to(torch.accelerator.current_accelerator(check_available=True) or "cpu")
        self._readings: defaultdict[str, Reading] = defaultdict(Reading)
        self.context: int = self._model.config.max_position_embeddings
        self.must_stop: Callable[[], bool] = lambda: False
        for module in self._model.modules():
            if isinstance(module, torch.nn.Linear):
                module.forward = partial(self._multiply, module.weight)

    def encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False))

    def continuation(
        self, prompt: list[int], limit: int, purpose: str, temperature: float = 0
    ) -> Iterator[str]:
        """Yield all that has been written so far, after each token."""
        written: list[int] = []
        runs = set()
        while len(written) < limit:
            self._check_stop()
            scores = self._scores(prompt + written, self._readings[purpose])
            token = int(
                (scores / temperature).softmax(0).multinomial(1) if temperature > 0.01 else scores.argmax()
            )
            written.append(token)
            run = tuple(written[-_LOOP_TOKENS:])
            if token == self._model.config.eos_token_id or run in runs:
                return
            runs.add(run)
            yield self._tokenizer.decode(
                written, skip_special_tokens=True, clean_up_tokenization_spaces=False
            )

    def _scores(self, tokens: list[int], reading: Reading) -> Any:
        import torch

        known = len(list(takewhile(bool, map(eq, reading.tokens, tokens[:-1]))))
        if not known:
            reading.cache = None
        elif known < len(reading.tokens):
            reading.cache.crop(known - len(reading.tokens))
        reading.tokens = []  # a stop leaves the cache half written
        fresh = torch.tensor([tokens[known:]], device=self._model.device)
        output = self._model(fresh, cache=reading.cache, use_cache=True, logits_to_keep=1)
        reading.cache, reading.tokens = output.cache, tokens
        return output.logits[0, -1].float()

    def _multiply(self, weight: Any, inputs: Any) -> Any:
        """Stand in for each linear layer. Reading a prompt is one long step, which can be left from here."""
        if inputs.shape[1] <= _FEW_TOKENS:
            return inputs @ weight.T
        self._check_stop()
        # Many processors multiply bfloat16 several times slower, and float32 weights would double the memory.
        return (inputs.float() @ weight.float().T).to(inputs.dtype) if weight.is_cpu else inputs @ weight.T

    def _check_stop(self) -> None:
        if self.must_stop():
            raise StoppedError


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        paths = [try_to_load_from_cache(name, file) or hf_hub_download(name, file) for file in _FILES]
    except Exception as error:  # the hub passes on the errors of its HTTP libraries
        raise ModelError(
            f"{name} could not be downloaded ({type(error).__name__}). Check the network and the disk."
        ) from None
    return Path(paths[0]).parent
