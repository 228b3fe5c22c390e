// Simulated runs, one in each thread. See simulation.py.

// See `CardRuns` and `RoundSamples` in backends/gpu/simulation.py.
#define CARD_RUNS                                                                         \
  IN(u64) keys, IN(double) all_means, OUT(double) reward_so_far, double* history_rows,    \
      int* history_pages, int* cursors
#define ROUND_SAMPLES OUT(double) rewards, OUT(double) gains, OUT(unsigned char) arms_pulled

// Plays from the tables' `round` up to `stop`, and leaves a row of samples for each round.
// A policy that chooses from tables can play only the one round that those are for.
KERNEL play(CARD_RUNS, RUN_COUNTS, IN(double) packed_assumed, IN(double) packed_truth,
            IN(double) ziggurats, ROUND_TABLES, i64 stop, ROUND_SAMPLES) {
  const i64 run = thread_number();
  if (run >= runs) return;
  const ArmTables assumed(packed_assumed), truth(packed_truth);
  const auto history_of = [&](int arm) {
    const i64 pages_an_arm = truth.horizon / PAGE + 1;
    const i64 rows_a_run = (pages_an_arm + ARMS) * PAGE;
    double* own_rows = history_rows + run * rows_a_run * HISTORY_COLUMNS;
    return ArmHistory{own_rows, history_pages + (run * ARMS + arm) * pages_an_arm, arm};
  };
  const u64 key = keys[run];
  Counts own(all_pulls, all_successes, runs, run);
  double means[ARMS];
  EACH(arm) means[arm] = all_means[arm * runs + run];
  double reward = reward_so_far[run];

  for (int t = round; t < stop; ++t) {
    const RoundScore score(policies, 0, t);
    double chances[ARMS];
    if (score.source() != FROM_SCORE) {
      BlockRule(GIVEN_ROUND_TABLES, 0, own.pulls).choose(own.successes, chances);
    } else {
      if (score.by_draws()) {
        Generator generator(key, t, ziggurats);
        EACH(arm) {
          const double alpha = assumed.priors[2 * arm] + own.successes[arm];
          const double beta = assumed.priors[2 * arm + 1] + (own.pulls[arm] - own.successes[arm]);
          chances[arm] = generator.beta(alpha, beta);
        }
      } else if (score.by_history()) {
        EACH(arm) {
          int* cursor = cursors + run * ARMS + arm;
          chances[arm] = score_by_history(score, history_of(arm), own.pulls[arm], cursor);
        }
      } else {
        EACH(arm) chances[arm] = by_counts(score, assumed, arm, own.pulls[arm], own.successes[arm]);
      }
      share_among_best(chances, score.exploration);
    }

    // The last arm with a chance takes what rounding leaves over.
    const double draw = uniform(key, CHOICE_STREAM, t);
    double below = 0;
    int chosen = 0;
    int n = 0;
    double mean = 0;
    EACH(arm) {
      if (chances[arm] > 0 && below <= draw) {
        chosen = arm;
        n = own.pulls[arm];
        mean = means[arm];
      }
      below += chances[arm];
    }

    const int outcome = uniform(key, chosen, n) < mean * truth.scale(chosen, n) ? 1 : 0;
    // Every arm is added to. An index that is not a constant would take them out of the registers.
    EACH(arm) {
      own.pulls[arm] += arm == chosen ? 1 : 0;
      own.successes[arm] += arm == chosen ? outcome : 0;
    }
    if (score.by_history())
      history_of(chosen).remember(n + 1, own.pulls, t, outcome * truth.payout(chosen, n));
    reward += mean * truth.trend(chosen, n);

    const i64 at = (t - round) * runs + run;
    rewards[at] = reward;
    arms_pulled[at] = chosen;
    gains[at] = truth.greedy_mean(own.pulls, own.successes, [&](int arm) { return means[arm]; });
  }
  EACH(arm) {
    all_pulls[arm * runs + run] = own.pulls[arm];
    all_successes[arm * runs + run] = own.successes[arm];
  }
  reward_so_far[run] = reward;
}

// Adds up the samples, with `slices` thread blocks for each round. `oracle` is [round, oracles],
// one for all runs or one each. `out` is [round, column], with the arrays of `Moments` side by side.
KERNEL sum_runs(IN(double) rewards, IN(double) gains, IN(unsigned char) arms_pulled, i64 runs,
                IN(double) oracle, i64 oracles, i64 slices, double* out) {
  const i64 round = blockIdx.x / slices;
  const i64 first = blockIdx.x % slices * THREADS + threadIdx.x;
  rewards += round * runs;
  gains += round * runs;
  arms_pulled += round * runs;
  oracle += round * oracles;
  const auto measure = [&](i64 run, double (&measures)[MEASURE_COUNT]) {
    measures[REGRET] = oracle[oracles > 1 ? run : 0] - rewards[run];
    measures[REWARD] = rewards[run];
    measures[GREEDY_GAIN] = gains[run];
  };

  double origins[MEASURE_COUNT];
  measure(0, origins);
  double sums[MEASURE_COUNT] = {};
  double squares[MEASURE_COUNT] = {};
  int pulled[ARMS] = {};
  for (i64 run = first; run < runs; run += slices * THREADS) {
    double own[MEASURE_COUNT];
    measure(run, own);
    UNROLLED(i, MEASURE_COUNT) {
      const double away = own[i] - origins[i];
      sums[i] += away;
      squares[i] += away * away;
    }
    EACH(arm) pulled[arm] += arms_pulled[run] == arm ? 1 : 0;
  }

  double* out_pulled = out + round * (ARMS + 3 * MEASURE_COUNT);
  double* out_origins = out_pulled + ARMS;
  double* out_sums = out_origins + MEASURE_COUNT;
  double* out_squares = out_sums + MEASURE_COUNT;
  EACH(arm) add_up(out_pulled + arm, pulled[arm]);
  UNROLLED(i, MEASURE_COUNT) {
    if (first == 0) out_origins[i] = origins[i];
    add_up(out_sums + i, sums[i]);
    add_up(out_squares + i, squares[i]);
  }
}
