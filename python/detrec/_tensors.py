"""Arrays as PyTorch's tensors, without a copy."""

from typing import Any

import numpy as np
import torch

from detrec import _native
from detrec._values import Ragged


def to_tensor(value: Any) -> Any:
    if not isinstance(value, np.ndarray):
        return value
    if value.dtype.hasobject:
        return value.tolist()
    tensor = torch.from_numpy(value)
    memory = _native.allocation_of(value)
    if not isinstance(getattr(memory, "base", None), torch.Tensor):
        return tensor
    # Only through its own storage does PyTorch know to keep pinned memory until a copy to the GPU has ended.
    start = value.ctypes.data - memory.ctypes.data
    return memory.base[start : start + value.nbytes].view(tensor.dtype).view(tensor.shape)


def to_tensor_rows(rows: Ragged) -> list[torch.Tensor]:
    return list(to_tensor(rows.values).split(rows.row_lengths().tolist()))
