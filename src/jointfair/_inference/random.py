"""Random numbers for the innermost loops, where a call to NumPy's would cost more than the work."""

import math
from statistics import NormalDist

import numpy as np

from jointfair._kernels import inlined

STEP = np.uint64(0x9E3779B97F4A7C15)  # a stream is its seed plus multiples of this, scrambled

# The normal quantile function at even steps, from 1 in 65,000 to as far on the other side.
NORMAL_KNOTS = np.array(
    [NormalDist().inv_cdf(p) for p in np.linspace(0, 1, 4097).clip(1.5e-5, 1 - 1.5e-5)]
)
_LEAST_NORMAL = 10.0  # variance
_MOST_FACTORS = 64  # beyond, a quotient of factorials is quicker through their logarithms


def stream_seed(rng: np.random.Generator) -> np.ndarray:
    return rng.integers(2**64, size=1, dtype=np.uint64)


@inlined
def scramble(state: np.uint64) -> np.uint64:
    """The output function of SplitMix64 (Steele, Lea and Flood, 2014)."""
    bits = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)


@inlined
def normal(knots: np.ndarray, bits: np.uint64) -> float:
    """A standard normal variable, from the 36 highest of some random bits."""
    knot = bits >> np.uint64(52)
    between = np.int64(bits >> np.uint64(28) & np.uint64(0xFFFFFF)) / 2.0**24
    return knots[knot] + between * (knots[knot + np.uint64(1)] - knots[knot])


@inlined
def hypergeometric(
    marked: float, among: float, drawn: float, knots: np.ndarray, bits: np.uint64
) -> float:
    """How many of those `drawn` from `among` are `marked`.

    A small variance gets the exact law, by inversion. A larger one gets a rounded normal variable
    with the law's mean, variance and skewness, whose distribution function is within 0.001 of it.
    """
    least, most = max(drawn + marked - among, 0.0), min(marked, drawn)
    if least >= most:
        return most
    unit = 1 / among
    p, q = marked * unit, drawn * unit
    variance = drawn * p * (1 - p) * (among - drawn) / (among - 1)
    if variance > _LEAST_NORMAL:
        z = normal(knots, bits)
        skew = (1 - 2 * p) * (1 - 2 * q) * (z * z - 1) / 6
        # Rounding adds a twelfth to the variance.
        return min(
            max(np.floor(drawn * p + math.sqrt(variance - 1 / 12) * z + skew + 0.5), least), most
        )
    taken, rest = least, among - marked - drawn
    # At the least count, one entry of the two-by-two table is 0, and four factorials are left.
    a, b = (among - marked, among - drawn) if rest >= 0 else (marked, drawn)
    factors, top = among - max(a, b), min(a, b)
    if factors <= _MOST_FACTORS:
        chance = 1.0
        for i in range(np.int64(factors)):
            chance *= (top - i) / (among - i)
    else:
        above, below = math.lgamma(a + 1) + math.lgamma(b + 1), math.lgamma(abs(rest) + 1)
        chance = math.exp(above - below - math.lgamma(among + 1))
    u = np.int64(bits >> np.uint64(11)) / 2.0**53 - chance
    while u > 0 and taken < most and chance > 1e-300:
        chance *= (marked - taken) * (drawn - taken) / ((taken + 1) * (rest + taken + 1))
        taken += 1
        u -= chance
    return taken


@inlined
def fill_gamma(shape: np.ndarray, knots: np.ndarray, seed: np.ndarray, out: np.ndarray) -> None:
    """Gamma variables of shape 1 or more, by Marsaglia and Tsang's rejection method (2000).

    `shape` has the rows d = shape − 1/3 and 1/√(9d). `seed` moves on.
    """
    state = seed[0]
    for i in range(len(out)):
        d, c = shape[0, i], shape[1, i]
        while True:
            state += STEP
            bits = scramble(state)
            chance = (np.int64(bits & np.uint64(0xFFFFFFF)) + 0.5) / 2.0**28
            t = c * normal(knots, bits)
            # The first test is a cheap lower bound on the second.
            if (1 - chance) * min(1.0, 1 + t) > 0.75 * d * (t * t) ** 2 or (
                t > -1 and np.log(chance) < 3 * d * (np.log1p(t) - t + t * t / 2 - t**3 / 3)
            ):
                out[i] = d * (1 + t) ** 3
                break
    seed[0] = state


def split_draws(
    draws: int, rng: np.random.Generator, most: int
) -> list[tuple[int, np.random.Generator]]:
    """Near-equal batches of at most `most` draws, each with its own random stream."""
    count = -(-draws // max(most, 1))
    sizes = np.diff(np.arange(count + 1) * draws // count)
    return list(zip(sizes.tolist(), rng.spawn(count), strict=True))
