"""Train an encoder and a head with cross-entropy + λ·HSIC, and chart accuracy against dependence.

    pip install jax
    python examples/train_with_hsic.py people.parquet --label approved --sensitive age \\
        --categorical occupation region --figure tradeoff.png

The file is CSV or Parquet, without missing values, with a 0/1 label and a numeric sensitive
column. Every other column is an input. The network follows Ni and Huo (arXiv 2608.10470).
"""

import argparse
from itertools import pairwise
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import polars as pl
from matplotlib.figure import Figure

import jointfair as jf

WIDTH, BATCH, LEARNING_RATE = 50, 256, 1e-3


def load(path, label, sensitive, categorical):
    """Inputs, labels and the sensitive attribute, in random order."""
    frame = pl.read_parquet(path) if path.suffix == ".parquet" else pl.read_csv(path)
    frame = frame.sample(fraction=1, shuffle=True, seed=0)
    inputs = frame.drop(label, sensitive)
    categorical = {*categorical, *inputs.select(pl.col(pl.String)).columns}
    numbers = pl.exclude(categorical)
    inputs = inputs.with_columns((numbers - numbers.mean()) / numbers.std())
    columns = inputs.to_dummies(sorted(categorical)), frame[label], frame[sensitive]
    return [column.to_numpy().astype(np.float32) for column in columns]


def forward(layers, inputs):
    """The representation, and the head's logit."""
    for weights, bias in layers[:-1]:
        inputs = jax.nn.selu(inputs @ weights + bias)
    weights, bias = layers[-1]
    return inputs, (inputs @ weights + bias)[:, 0]


def loss(layers, inputs, labels, sensitive, strength):
    representation, logits = forward(layers, inputs)
    cross_entropy = jnp.mean(jax.nn.softplus(logits) - labels * logits)
    return cross_entropy + strength * jf.hsic(representation, sensitive)


@jax.jit
def adam_step(state, batch, strength):
    layers, mean, square, step = state
    gradient = jax.grad(loss)(layers, *batch, strength)
    mean = jax.tree.map(lambda old, new: 0.9 * old + 0.1 * new, mean, gradient)
    square = jax.tree.map(lambda old, new: 0.999 * old + 0.001 * new**2, square, gradient)
    rate = LEARNING_RATE * jnp.sqrt(1 - 0.999**step) / (1 - 0.9**step)
    layers = jax.tree.map(lambda w, m, v: w - rate * m / (jnp.sqrt(v) + 1e-8), layers, mean, square)
    return layers, mean, square, step + 1


def train(columns, strength, epochs):
    rng = np.random.default_rng(0)
    n, n_inputs = columns[0].shape
    layers = [
        (jnp.asarray(rng.normal(0, before**-0.5, (before, after))), jnp.zeros(after))
        for before, after in pairwise([n_inputs, WIDTH, WIDTH, 1])
    ]
    zeros = jax.tree.map(jnp.zeros_like, layers)
    state = layers, zeros, zeros, jnp.ones(())
    for _ in range(epochs):
        for rows in rng.permutation(n)[: n - n % BATCH].reshape(-1, BATCH):
            state = adam_step(state, [column[rows] for column in columns], strength)
    return state[0]


def chart(curve, sensitive, path):
    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    ax = figure.subplots()
    _, accuracies, effects = zip(*curve, strict=True)
    ax.plot(effects, accuracies, "o-")
    for strength, accuracy, effect in curve:
        ax.annotate(f"λ = {strength:g}", (effect, accuracy), (7, -12), textcoords="offset points")
    ax.set_xlabel(f"Dependence of the score on {sensitive} (effect size)", parse_math=False)
    ax.set_ylabel("Accuracy on held-out rows")
    ax.yaxis.set_major_formatter("{x:.1%}")
    ax.margins(0.13)
    ax.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=130)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--label", required=True)
    parser.add_argument("--sensitive", required=True)
    parser.add_argument("--categorical", nargs="*", default=[], help="numeric codes among inputs")
    parser.add_argument("--strengths", nargs="+", type=float, default=[0, 50, 100, 200, 500])
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--figure", type=Path)
    args = parser.parse_args()

    columns = load(args.data, args.label, args.sensitive, args.categorical)
    split = len(columns[0]) * 4 // 5
    inputs, labels, sensitive = (column[split:] for column in columns)
    curve = []
    for strength in args.strengths:
        layers = train([column[:split] for column in columns], strength, args.epochs)
        scores = np.asarray(jax.nn.sigmoid(forward(layers, inputs)[1]))
        accuracy = np.mean((scores > 0.5) == labels)
        held_out = {"score": scores, "attribute": sensitive}
        test = jf.dependence(held_out, score="score", sensitive="attribute")
        print(
            f"λ = {strength:<5g} accuracy {accuracy:.1%}  "
            f"effect size {test.effect_size:.4f}  p = {test.p_value:.3f}"
        )
        curve.append((strength, accuracy, test.effect_size))
    if args.figure:
        chart(curve, args.sensitive, args.figure)


if __name__ == "__main__":
    main()
