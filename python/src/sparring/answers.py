"""From what a bot returns to the protocol's columns. Nothing is rounded, wrapped or dropped."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparring.views import States

LARGEST_ID = 0xFFFF
# The server's own tolerance for a sum of probabilities.
TOLERANCE = 1e-4


def action_column(returned: ArrayLike, states: States) -> NDArray[np.uint16]:
    """Whether an id is legal is for the server to say. This refuses what is no id at all."""
    actions, lanes = np.asarray(returned), len(states)
    if actions.shape != (lanes,):
        shown = np.array2string(actions, threshold=6, edgeitems=2).replace("\n", "")
        raise ValueError(
            f"act returned {shown}, of shape {actions.shape}, in {states.describe(0)} (lane 0); "
            f"one action for each lane has shape {(lanes,)}"
        )
    if actions.dtype.kind in "iu" and actions.min() >= 0 and actions.max() <= LARGEST_ID:
        return actions.astype("<u2")
    # One float in a list makes floats of all, so look for the culprit in what was returned.
    for lane, action in enumerate(np.asarray(returned, object)):
        whole = isinstance(action, int | np.integer) and not isinstance(action, bool)
        if not (whole and 0 <= action <= LARGEST_ID):
            raise ValueError(
                f"act returned the illegal action {action!r} in {states.describe(lane)} "
                f"(lane {lane}); an action id is an integer from 0 to {LARGEST_ID}"
            )
    return actions.astype("<u2")


def policy_column(returned: ArrayLike, states: States) -> NDArray[np.float64]:
    """The probabilities of the legal actions alone. The server checks that they sum to 1."""
    policy, legal = np.asarray(returned, "<f8"), states.legal
    if policy.shape != legal.shape:
        raise ValueError(f"the policy has shape {policy.shape}, where {legal.shape} was due")
    for row, action in np.argwhere(~legal & ~(np.abs(policy) <= TOLERANCE))[:1]:
        raise ValueError(
            f"the policy gives probability {policy[row, action]} to the illegal action {action} "
            f"in {states.describe(row)}"
        )
    return policy[legal]
