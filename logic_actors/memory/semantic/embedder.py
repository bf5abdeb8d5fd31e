"""Turns text into unit vectors. Importing this module loads the libraries of the [semantic] extra."""

import re
from pathlib import Path
from typing import Any, TypeAlias

import numpy
import onnxruntime
from tokenizers import Tokenizer

from logic_actors.memory.semantic.model_files import NETWORK, TOKENIZER, read_checked

Vector: TypeAlias = Any
DIMENSIONS = 384
_MOST_TOKENS = 128
_MOST_CHARACTERS = 2000
_IDENTIFIER_JOINT = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z]{2})|_|[\ud800-\udfff]")


class Embedder:
    def __init__(self, folder: Path) -> None:
        """Raises Unusable."""
        self._tokenizer = Tokenizer.from_str(read_checked(folder, TOKENIZER).decode())
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # A pool of spinning threads would take the cores from the solvers.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        self._network = onnxruntime.InferenceSession(read_checked(folder, NETWORK), options, ["CPUExecutionProvider"])

    def embed(self, text: str) -> Vector:
        """One text at a time: the network quantises by the range of its batch, so company would change a vector."""
        text = _IDENTIFIER_JOINT.sub(" ", text[:_MOST_CHARACTERS])
        ids = numpy.array([self._tokenizer.encode(text).ids], "int64")
        inputs = {"input_ids": ids, "attention_mask": numpy.ones_like(ids), "token_type_ids": numpy.zeros_like(ids)}
        mean = self._network.run(None, inputs)[0][0].mean(axis=0)
        return mean / numpy.linalg.norm(mean)
