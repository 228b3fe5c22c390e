// The FH-Gittins index: bracketed for whole tables, exact where that decides. See gittins.py.

// CuPy compiles with floats below this flushed to zero, which would take an upper bound down.
constexpr double SMALLEST_FLOAT = 1.2e-38;

// Bounds the index after n pulls, for every number of successes and for `ends` values of
// pulls + remaining from `last_end` down. The advantages are [price, end, successes], those
// after n + 1 pulls too, and count only up to `paying`: the number of prices where they are > 0.
KERNEL bracket(IN(double) payouts, IN(double) prior, IN(double) prices, i64 horizon, i64 n,
               i64 last_end, i64 ends, i64 cells, IN(double) next_advantages, IN(int) next_paying,
               OUT(double) advantages, OUT(int) paying, OUT(float) bounds) {
  const i64 own = thread_number(), s = own % (n + 1), end = last_end - own / (n + 1);
  if (own >= ends * (n + 1)) return;
  const i64 lost = own / (n + 1) * (n + 2) + s, remaining = end - n;
  const int if_lost = remaining > 1 ? next_paying[lost] : 0;
  const int if_won = remaining > 1 ? next_paying[lost + 1] : 0;
  const double p = posterior_mean(prior, n, s), reward = p * payouts[n];
  const auto advantage = [&](int j) {
    const double after_won = j < if_won ? next_advantages[j * cells + lost + 1] : 0;
    const double after_lost = j < if_lost ? next_advantages[j * cells + lost] : 0;
    return reward - prices[j] + fma(p, after_won, (1 - p) * after_lost);
  };

  int count = 0;
#pragma unroll 4
  for (int j = 0; j < max(if_lost, if_won); ++j)
    count += (advantages[j * cells + own] = advantage(j)) > 0;
  // Above its successors' indices only the state's own reward can pay.
  while (count >= max(if_lost, if_won) && advantage(count) > 0)
    advantages[count * cells + own] = advantage(count), ++count;
  paying[own] = count;

  double low = 0, high = 0;
  if (count) {
    // A chord lies above a convex function between its ends, and below it outside them.
    const int j = count - 1;
    const double left = prices[j], right = prices[j + 1], width = right - left;
    const double above = advantage(j), below = advantage(j + 1);
    low = left;
    if (j && left - prices[j - 1] > 1e-3 * width)
      low += above * ((left - prices[j - 1]) / (advantage(j - 1) - above));
    if (prices[j + 2] - right > 1e-3 * width)
      low = fmax(low, right + below * ((prices[j + 2] - right) / (below - advantage(j + 2))));
    low = (low - 1e-9 * width) * (1 - WIDENING);
    high = fmax((left + width * (above / (above - below))) * (1 + WIDENING), SMALLEST_FLOAT);
  }
  const i64 played = horizon - remaining;
  bounds += 2 * (played * (played + 1) * (played + 2) / 6 + triangle(n, s));
  bounds[0] = low < SMALLEST_FLOAT ? 0.0f : (float)low, bounds[1] = (float)high;
}

// `brackets` is [kind, entry, 2] with `entries` for each kind, of which `size` from `start` on
// are this round's. `exact` is [kind, size].
#define SLICE IN(float) brackets, i64 entries, i64 start, i64 size

struct Contest {
  i64 indices[ARMS];    // each arm's place in `exact`
  double scores[ARMS];  // its upper bound
  double floor;         // arms whose bound is below this are out
  double best;
  bool contested;       // whether arms in different states are left

  INLINE Contest(IN(int) pulls, IN(int) successes, IN(i64) kinds, SLICE) {
    i64 leader = 0;
    floor = best = -1, contested = false;
    EACH(arm) {
      const i64 entry = triangle(pulls[arm], successes[arm]);
      const float* bounds = brackets + 2 * (kinds[arm] * entries + start + entry);
      indices[arm] = kinds[arm] * size + entry, scores[arm] = bounds[1];
      if (bounds[0] > floor) floor = bounds[0], best = bounds[1], leader = indices[arm];
    }
    floor = lowest_tied(floor);
    EACH(arm) contested |= scores[arm] >= floor && indices[arm] != leader;
  }
};

// Lists each index that a choice needs and that is not yet exact, once, as kind, pulls, successes.
// `tally` starts at 0: the length of the list, then a flag for each index.
KERNEL list_unsettled(STATES, IN(i64) kinds, SLICE, IN(double) exact, int* tally, OUT(int) list) {
  const i64 state = thread_number();
  if (state >= states) return;
  pulls += state * ARMS, successes += state * ARMS;
  const Contest contest(pulls, successes, kinds, brackets, entries, start, size);
  if (!contest.contested) return;
  EACH(arm) {
    const i64 index = contest.indices[arm];
    if (contest.scores[arm] < contest.floor || !isnan(exact[index])) continue;
    if (atomicExch(tally + 1 + index, 1)) continue;
    int* item = list + 3 * (i64)atomicAdd(tally, 1);
    item[0] = (int)kinds[arm], item[1] = pulls[arm], item[2] = successes[arm];
  }
}

// Dinkelbach's iteration. A thread block takes one index at a time, and its threads share out the
// successes of each number of pulls. All of them see the same ratios, and so the same barriers.
KERNEL settle(IN(int) tally, IN(int) list, IN(double) payouts, IN(double) priors, i64 horizon,
              i64 remaining, SLICE, OUT(double) exact) {
  // By the parity of the pulls, and successes: what the best rule earns and spends from there.
  __shared__ double rewards[2][MOST_REMAINING + 1], pulls[2][MOST_REMAINING + 1];
  for (i64 item = blockIdx.x; item < tally[0]; item += gridDim.x) {
    const i64 kind = list[3 * item], played = list[3 * item + 1], won = list[3 * item + 2];
    const double alpha = priors[2 * kind] + won, beta = priors[2 * kind + 1] + (played - won);
    const float* bounds = brackets + 2 * (kind * entries + start + triangle(played, won));
    double price = bounds[0], reached = bounds[1] ? -1 : 0;
    for (bool rising = bounds[1] != 0; rising;) {
      for (int s = threadIdx.x; s <= remaining; s += blockDim.x)
        rewards[remaining & 1][s] = pulls[remaining & 1][s] = 0;
      __syncthreads();
      for (int n = (int)remaining - 1; n >= 0; --n) {
        const double scale = 1 / (alpha + beta + n), payout = payouts[kind * horizon + played + n];
        const double *next_rewards = rewards[~n & 1], *next_pulls = pulls[~n & 1];
        for (int s = threadIdx.x; s <= n; s += blockDim.x) {
          const double p = (alpha + s) * scale;
          const double earned = p * (payout + next_rewards[s + 1]) + (1 - p) * next_rewards[s];
          const double spent = 1 + next_pulls[s] + p * (next_pulls[s + 1] - next_pulls[s]);
          const bool goes_on = n == 0 || earned > price * spent;
          rewards[n & 1][s] = goes_on ? earned : 0, pulls[n & 1][s] = goes_on ? spent : 0;
        }
        __syncthreads();
      }
      price = rewards[0][0] / pulls[0][0];
      rising = price > reached * (1 + CONVERGED), reached = fmax(reached, price);
      __syncthreads();
    }
    if (threadIdx.x == 0) exact[kind * size + triangle(played, won)] = reached;
  }
}

KERNEL choose(STATES, IN(i64) kinds, SLICE, IN(double) exact, OUT(double) chances) {
  const i64 state = thread_number(), row = state * ARMS;
  if (state >= states) return;
  Contest contest(pulls + row, successes + row, kinds, brackets, entries, start, size);
  if (contest.contested) {
    contest.best = 0;
    EACH(arm) {
      if (contest.scores[arm] < contest.floor) continue;
      contest.scores[arm] = exact[contest.indices[arm]];
      contest.best = fmax(contest.best, contest.scores[arm]);
    }
  }
  share_among_best(contest.scores, contest.best, chances + row);
}
