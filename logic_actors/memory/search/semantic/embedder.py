"""Turns text into unit vectors. Importing this module loads the libraries of the [semantic] extra."""

import os
import re
from pathlib import Path
from typing import Any, TypeAlias

# Without this, onnxruntime writes a device id and starts to upload telemetry before its API can be called.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy
import onnxruntime
from tokenizers import Tokenizer

from logic_actors.memory.search.semantic.download import NETWORK, TOKENIZER, read_checked
from logic_actors.memory.search.tokenizer import STOP_WORDS

Vector: TypeAlias = Any
DIMENSIONS = 384
_MOST_TOKENS = 128
_MOST_CHARACTERS = 2000
_IDENTIFIER_JOINT = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z]{2})|_")


class Embedder:
    def __init__(self, folder: Path) -> None:
        """Load the model, or raise `UnusableModel`."""
        self._tokenizer = Tokenizer.from_str(read_checked(folder, TOKENIZER).decode())
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        onnxruntime.disable_telemetry_events()  # Some Windows builds ignore the variable.
        options = onnxruntime.SessionOptions()
        # A pool of spinning threads would take the cores from the solvers.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        self._network = onnxruntime.InferenceSession(read_checked(folder, NETWORK), options, ["CPUExecutionProvider"])

    def embed(self, text: str) -> Vector:
        """Embed one text. There is no batching, because quantisation would make a vector depend on its batch."""
        ids = numpy.array([self._tokenizer.encode(_readable(text)).ids], "int64")
        inputs = {"input_ids": ids, "attention_mask": numpy.ones_like(ids), "token_type_ids": numpy.zeros_like(ids)}
        mean = self._network.run(None, inputs)[0][0].mean(axis=0)
        return mean / numpy.linalg.norm(mean)

    def embed_if_english(self, text: str) -> Vector:
        """Embed English text, and return zeros for the rest: the model finds any two French sentences alike."""
        words = re.findall(r"[^\W\d_]+", _readable(text).lower())[:40]
        letters = "".join(words)
        if sum(map(str.isascii, letters)) <= 0.7 * len(letters):
            return numpy.zeros(DIMENSIONS, "float32")
        # Words that the model does not know fall into short pieces. So does jargon, but between English grammar words.
        pieces = len(self._tokenizer.encode(" ".join(words), add_special_tokens=False).ids)
        if len(letters) < 3 * pieces and sum(word in STOP_WORDS for word in words) <= len(words) / 4:
            return numpy.zeros(DIMENSIONS, "float32")
        return self.embed(text)


def _readable(text: str) -> str:
    return _IDENTIFIER_JOINT.sub(" ", text[:_MOST_CHARACTERS])
