"""Random numbers for kernels (SplitMix64). The state is an array, so that a walk can resume."""

import numpy as np

from vitalfew.arrays import Bits
from vitalfew.compiled import inlined_kernel


def new_stream(*seeds: int) -> Bits:
    state: Bits = np.random.SeedSequence(seeds).generate_state(1, np.uint64).astype(np.uint64)
    return state


@inlined_kernel
def uniform(stream: Bits) -> float:
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = stream[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64(bits >> np.uint64(11)) * 2.0**-53)


@inlined_kernel
def below(stream: Bits, bound: int) -> int:
    return int(uniform(stream) * bound)
