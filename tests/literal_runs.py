"""One simulated run, and the policies that need one. Imports nothing of the product.

A history is a list of (arm, reward), one for each round.
"""

import math

import numpy as np

import literal

WORD = 2**64 - 1


def mix(key, count):
    z = key + count * 0x9E3779B97F4A7C15 & WORD
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 & WORD
    z = (z ^ z >> 27) * 0x94D049BB133111EB & WORD
    return z ^ z >> 31


def uniform(key, stream, count):
    return (mix(key, count * 256 + stream + 1) >> 11) / 2**53


def generator(key, t):
    """NumPy's own, in the state that a run starts a round from."""
    high = mix(key, t * 256 + 255)
    source = np.random.PCG64()
    source.state = {**source.state, "state": {"state": high << 64 | mix(high, 1), "inc": 1}}
    return np.random.Generator(source)


def sliding_window_ucb(history, arm, horizon, window=None, c=0.6):
    window = int(window or 4 * math.sqrt(horizon * math.log(horizon)))
    t = len(history) + 1
    recent = [reward for pulled, reward in history[-window:] if pulled == arm]
    if not recent:
        return math.inf
    return np.mean(recent) + math.sqrt(c * math.log(min(t, window)) / len(recent))


def raw_ucb(history, arm, horizon, sigma=0.5, confidence=1):
    rewards = [r for a, r in history if a == arm]
    level = confidence * math.log(len(history) + 1)
    sizes = range(1, len(rewards) + 1)
    bounds = (sum(rewards[-h:]) / h + sigma * math.sqrt(2 * level / h) for h in sizes)
    return min(bounds, default=math.inf)


def r_ed_ucb(history, arm, horizon, sigma=0.5, confidence=4, share=0.25):
    x = [None, *(r for a, r in history if a == arm)]
    t = len(history) + 1
    n = len(x) - 1
    if not (h := int(share * n)):
        return math.inf
    lines = [x[j] + (t - j) * (x[j] - x[j - h]) / h for j in range(n - h + 1, n + 1)]
    return sum(lines) / h + sigma * (t - n + h - 1) * math.sqrt(
        10 * confidence * math.log(t) / h**3
    )


BY_HISTORY = {"sliding-window-ucb": sliding_window_ucb, "raw-ucb": raw_ucb, "r-ed-ucb": r_ed_ucb}


def scores(bandit, policy, state, history, key):
    family, settings = literal.settings_of(policy)
    arms = range(bandit.arms)
    if family in BY_HISTORY:
        return [BY_HISTORY[family](history, arm, bandit.horizon, **settings) for arm in arms]
    rng = generator(key, len(history) + 1)
    if family == "thompson":
        posteriors = [bandit.posterior(state, arm) for arm in arms]
        return [rng.beta(alpha, beta) for alpha, beta in posteriors]
    drawn = [
        rng.beta(alpha + s, beta + max(bandit.evidence(arm, n) - s, 0))
        for arm, ((n, s), (alpha, beta)) in enumerate(zip(state, bandit.priors, strict=True))
    ]
    return max(
        literal.splits(bandit.remaining(state), bandit.arms),
        key=lambda plan: sum(drawn[a] * sum(bandit.ahead(state, a)[: plan[a]]) for a in arms),
    )


def play(bandit, policy, means, seed, run):
    """By round: each arm's pulls, and the sum of μ·f."""
    key = mix(mix(seed, 1), run + 1)
    state = bandit.start
    history = []
    pulls = []
    credits = []
    for t in range(1, bandit.horizon + 1):
        if "thompson" in policy or literal.settings_of(policy)[0] in BY_HISTORY:
            best = literal.tied_for_best(scores(bandit, policy, state, history, key))
            chances = literal.evenly(best, bandit.arms)
        else:
            chances = bandit.chances(policy, state)
        draw = uniform(key, 255, t)
        arm = max(a for a, chance in enumerate(chances) if chance and sum(chances[:a]) <= draw)
        f = bandit.trends[arm][state[arm][0]]
        scale, payout = bandit.scale_and_payout(f)
        won = uniform(key, arm, state[arm][0]) < means[arm] * scale
        state = literal.after(state, arm, int(won))
        history.append((arm, won * payout))
        pulls.append([n for n, _ in state])
        credits.append(means[arm] * f)
    return pulls, np.cumsum(credits)
