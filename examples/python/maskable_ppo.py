"""Trains sb3-contrib's MaskablePPO against the learner, and then measures it.

pip install sb3-contrib && python examples/python/maskable_ppo.py
"""

from typing import Any

from sb3_contrib import MaskablePPO

import sparring

env = sparring.gym.make("kuhn-poker", opponent="fsp", seat=1)
model = MaskablePPO("MlpPolicy", env, n_steps=512, ent_coef=0.05, seed=0).learn(20_000)
env.close()
print(f"Regret: about {env.run.regret_low:.3f} (an estimate); see {env.run.folder}/report.html")


def ppo(view: sparring.View) -> Any:
    features, _ = model.policy.obs_to_tensor(view.features)
    odds: Any = model.policy.get_distribution(features, view.legal).distribution
    return odds.probs[0].tolist()


result = sparring.exploit("kuhn-poker", sparring.from_policy(ppo, wants_features=True), seat=1)
print(f"Exploitability: {result.nash_conv:.3f} (exact)")
