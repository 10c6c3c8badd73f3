"""Where and in what precision models run."""

import joblib
import torch


def prepare_device() -> torch.device:
    """Return the GPU if there is one, else the CPU, with no more threads than there are cores."""
    # `snakemake --cores 8` asks for eight threads even on two cores.
    cores = joblib.cpu_count(only_physical_cores=True)
    torch.set_num_threads(min(torch.get_num_threads(), cores))
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def autocast(device: torch.device) -> torch.autocast:
    """Compute in bf16 on GPUs that have it, else in fp32. Never fp16: T5 overflows in it."""
    has_bf16 = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast(device.type, dtype=torch.bfloat16, enabled=has_bf16)
