"""Gumbel AlphaZero in JAX, which learns Pgx's Connect Four by self-play.

The method is that of Pgx's AlphaZero example: mctx's Gumbel search picks each move, and Adam fits
the network to the search's policy and the game's result. That example is sized for GPUs. Here the
network, the batches and the search are small, which learns far faster on one core. So do three
additions: random openings, value targets that lean on the search, and averaged weights.
"""

from collections.abc import Iterator
from typing import Any

import haiku as hk
import jax
import jax.numpy as jnp
import mctx
import numpy as np
import optax
import pgx
from numpy.typing import NDArray
from pgx.experimental import auto_reset
from referee import Player, connect_four_features

LANES, HORIZON, SIMULATIONS = 128, 32, 4
BATCH, RATE = 128, 3e-3
CHANNELS, WIDTH = 64, 64
# So many first moves of a game are random.
OPENING = 12
# The λ of the value's target, which mixes the search's value with what follows.
TRACE = 0.4
# The player is a running average of the weights, which takes this share of each iteration's.
AVERAGING = 0.15
GAME = pgx.make("connect_four")


@hk.without_apply_rng
@hk.transform
def network(board: Any) -> tuple[Any, Any]:
    """The logits of the columns, and the value for the mover."""
    x = board.astype(jnp.float32)
    # A convolution over the 4 x 4 windows, which a CPU does faster as one product of matrices.
    windows = [x[:, r : r + 4, c : c + 4].reshape(-1, 32) for r in range(3) for c in range(4)]
    x = jax.nn.relu(hk.Linear(CHANNELS)(jnp.stack(windows, axis=1)))
    outputs = hk.nets.MLP([WIDTH, 8])(x.reshape(len(x), -1))
    return outputs[:, :7], jnp.tanh(outputs[:, 7])


def expand(weights: Any, _key: Any, columns: Any, games: Any) -> tuple[Any, Any]:
    """One edge of the search. The next mover is the opponent, so the discount is negative."""
    after = jax.vmap(GAME.step)(games, columns)
    logits, value = network.apply(weights, after.observation)
    going = 1.0 - after.terminated
    edge = mctx.RecurrentFnOutput(
        reward=after.rewards[jnp.arange(LANES), games.current_player],
        discount=-going,
        prior_logits=jnp.where(after.legal_action_mask, logits, -1e9),
        value=going * value,
    )
    return edge, after


def self_play(weights: Any, games: Any, key: Any) -> tuple[Any, Any]:
    """The games later on, and for each move: its board, and the targets of policy and value."""

    def move(games: Any, key: Any) -> tuple[Any, Any]:
        keys = jax.random.split(key, LANES + 2)
        logits, value = network.apply(weights, games.observation)
        root = mctx.RootFnOutput(prior_logits=logits, value=value, embedding=games)
        search = mctx.gumbel_muzero_policy(
            weights, keys[0], root, expand, SIMULATIONS, ~games.legal_action_mask
        )
        anyhow = jax.random.categorical(keys[1], jnp.log(games.legal_action_mask))
        early = games.observation.sum(axis=(1, 2, 3)) < OPENING
        columns = jnp.where(early, anyhow, search.action)
        after = jax.vmap(auto_reset(GAME.step, GAME.init))(games, columns, keys[2:])
        reward = after.rewards[jnp.arange(LANES), games.current_player]
        return after, (
            games.observation,
            search.action_weights,
            reward,
            after.terminated,
            search.search_tree.summary().value,
        )

    def back(later: Any, step: Any) -> tuple[Any, Any]:
        reward, over, value = step
        result = jnp.where(over, reward, -later)
        return TRACE * result + (1 - TRACE) * value, result

    games, (boards, policies, *ends) = jax.lax.scan(move, games, jax.random.split(key, HORIZON))
    unfinished = network.apply(weights, games.observation)[1]
    _, results = jax.lax.scan(back, unfinished, ends, reverse=True)
    return games, [x.reshape(-1, *x.shape[2:]) for x in (boards, policies, results)]


def loss(weights: Any, boards: Any, policies: Any, results: Any) -> Any:
    logits, value = network.apply(weights, boards)
    return jnp.mean(optax.softmax_cross_entropy(logits, policies) + optax.l2_loss(value, results))


def train(seed: int) -> Iterator[Player]:
    """Yields the network alone, which plays with no search."""
    adam = optax.adam(RATE)

    @jax.jit
    def iterate(average: Any, state: Any) -> tuple[Any, Any]:
        weights, moments, games, key = state
        key, playing, shuffling = jax.random.split(key, 3)
        games, samples = self_play(weights, games, playing)

        def fit(state: Any, rows: Any) -> tuple[Any, None]:
            weights, moments = state
            gradients = jax.grad(loss)(weights, *(column[rows] for column in samples))
            updates, moments = adam.update(gradients, moments)
            return (optax.apply_updates(weights, updates), moments), None

        order = jax.random.permutation(shuffling, LANES * HORIZON)
        (weights, moments), _ = jax.lax.scan(fit, (weights, moments), order.reshape(-1, BATCH))
        return optax.incremental_update(weights, average, AVERAGING), (weights, moments, games, key)

    def play(state: Any) -> NDArray[np.float64]:
        board = connect_four_features(state)[:-2].reshape(1, 6, 7, 2)
        logits = np.where(state.legal_actions_mask(), forward(average, board)[0], -np.inf)[0]
        odds: NDArray[np.float64] = np.exp(logits - logits.max(), dtype=np.float64)
        odds /= odds.sum()
        return odds

    keys, forward = jax.random.split(jax.random.PRNGKey(seed), LANES + 2), jax.jit(network.apply)
    games = jax.vmap(GAME.init)(keys[2:])
    average = weights = network.init(keys[0], games.observation)
    state = weights, adam.init(weights), games, keys[1]
    compiled = iterate.lower(average, state).compile()
    while True:
        yield play
        average, state = jax.block_until_ready(compiled(average, state))
