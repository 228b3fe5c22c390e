// Simulated runs, one in each thread, from `round` up to `stop`. See simulation.py.

// Each round leaves a row in `rewards`, `gains` and `choices`, all [round, run], for `sum_runs`.
// A policy with tables can play only the round that those are for.
KERNEL play(IN(u64) keys, IN(double) all_means, COUNTS, OUT(double) reward_so_far, double* history,
            int* pages, int* forgotten, IN(double) packed_assumed, IN(double) packed_truth,
            IN(double) ziggurats, CHOOSERS, i64 stop, OUT(double) rewards, OUT(double) gains,
            OUT(unsigned char) choices) {
  const i64 run = thread_number();
  if (run >= runs) return;
  const ArmTables assumed(packed_assumed), truth(packed_truth);
  const auto history_of = [&](int arm) {
    const i64 each = truth.horizon / PAGE + 1, rows = (each + ARMS) * PAGE;
    return History{history + run * rows * HISTORY_COLUMNS, pages + (run * ARMS + arm) * each, arm};
  };
  Counts own(all_pulls, all_successes, runs, run);
  double means[ARMS], chances[ARMS], reward = reward_so_far[run];
  EACH(arm) means[arm] = all_means[arm * runs + run];
  const u64 key = keys[run];

  for (int t = round; t < stop; ++t) {
    const Formula formula(formulas, 0, t);
    const bool remembers = formula.code >= WINDOW && formula.code <= RISING;
    if (formula.code <= TURN) {
      EACH(arm) chances[arm] = score(formula, assumed, arm, own.pulls[arm], own.successes[arm]);
    } else if (formula.code == DRAW) {
      Generator generator(key, t, ziggurats);
      EACH(arm) {
        const int s = own.successes[arm], failures = own.pulls[arm] - s;
        chances[arm] =
            generator.beta(assumed.priors[2 * arm] + s, assumed.priors[2 * arm + 1] + failures);
      }
    } else if (remembers) {
      EACH(arm) chances[arm] =
          score_by_history(formula, history_of(arm), own.pulls[arm], forgotten + run * ARMS + arm);
    }
    if (formula.code >= TABLE)
      Chooser(CHOOSERS_ARGUMENTS, 0, own.pulls).choose(own.successes, chances);
    else
      share_among_best(chances, formula.exploration);

    const double draw = uniform(key, CHOICE_STREAM, t);
    double below = 0, mean = 0;
    int chosen = 0, n = 0;
    EACH(arm) {
      // The last arm with a chance takes what rounding leaves over.
      if (chances[arm] > 0 && below <= draw) chosen = arm, n = own.pulls[arm], mean = means[arm];
      below += chances[arm];
    }
    const bool won = uniform(key, chosen, n) < mean * truth.scale(chosen, n);
    EACH(arm) if (arm == chosen) ++own.pulls[arm], own.successes[arm] += won;
    if (remembers) history_of(chosen).remember(n + 1, own.pulls, t, won * truth.payout(chosen, n));

    const i64 at = (t - round) * runs + run;
    rewards[at] = reward += mean * truth.trend(chosen, n), choices[at] = chosen;
    gains[at] = truth.greedy_mean(own.pulls, own.successes, [&](int arm) { return means[arm]; });
  }
  EACH(arm) {
    all_pulls[arm * runs + run] = own.pulls[arm];
    all_successes[arm * runs + run] = own.successes[arm];
  }
  reward_so_far[run] = reward;
}

// Each round has `slices` thread blocks. `oracle` is [round, oracles], one for all runs or one each.
// `out` is [round, column]: the runs that pulled each arm, then the origins, sums and squares.
KERNEL sum_runs(IN(double) rewards, IN(double) gains, IN(unsigned char) choices, i64 runs,
                IN(double) oracle, i64 oracles, i64 slices, double* out) {
  const i64 round = blockIdx.x / slices, first = blockIdx.x % slices * THREADS + threadIdx.x;
  rewards += round * runs, gains += round * runs, choices += round * runs;
  oracle += round * oracles, out += round * (ARMS + 9);
  const double origins[3] = {oracle[0] - rewards[0], rewards[0], gains[0]};
  double sums[3] = {}, squares[3] = {};
  int pulled[ARMS] = {};
  for (i64 run = first; run < runs; run += slices * THREADS) {
    const double own[3] = {oracle[oracles > 1 ? run : 0] - rewards[run], rewards[run], gains[run]};
    UNROLLED(i, 3) {
      const double away = own[i] - origins[i];
      sums[i] += away, squares[i] += away * away;
    }
    EACH(arm) pulled[arm] += choices[run] == arm;
  }
  EACH(arm) add_up(out + arm, pulled[arm]);
  UNROLLED(i, 3) {
    if (first == 0) out[ARMS + i] = origins[i];
    add_up(out + ARMS + 3 + i, sums[i]), add_up(out + ARMS + 6 + i, squares[i]);
  }
}
