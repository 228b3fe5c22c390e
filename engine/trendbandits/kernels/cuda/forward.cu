// Pushing probability from one stage to the next, for all policies in one launch.

// The masses are [policy, length]. `sums` is [policy, column]: the chance of each pull, the reward,
// and this stage's greedy gain. `clear` leaves zeros behind. From the `last` stage nothing moves.
KERNEL push(TILING, TRANSITION, IN(double) packed_truth, ROUND_TABLES, i64 policy_count,
            OUT(double) mass, double* next_mass, i64 length, i64 clear, i64 last, double* sums) {
  const unsigned policy = blockIdx.x % (unsigned)policy_count;
  const Tile tile = find_tile(GIVEN_TILING, offsets, blockIdx.x / (unsigned)policy_count);
  mass += policy * length + offsets[tile.block];
  next_mass += policy * length;
  double pulled[ARMS] = {};
  double reward = 0;
  double gain = 0;

  // Most states have no mass, so most threads need nothing but this loop.
  int place = tile.begin + threadIdx.x;
  while (place < tile.end && mass[place] == 0) place += THREADS;
  if (place < tile.end) {
    const ArmTables truth(packed_truth);
    int pulls[ARMS], successes[ARMS];
    EACH(arm) pulls[arm] = counts[tile.block * ARMS + arm];
    const BlockRule rule(GIVEN_ROUND_TABLES, policy, pulls);
    for (; place < tile.end; place += THREADS) {
      const double own = mass[place];
      if (own != 0 && clear) mass[place] = 0;
      if (own <= NEGLIGIBLE) continue;
      successes_at(place, pulls, strides + tile.block * ARMS, successes);
      double means[ARMS], chances[ARMS];
      EACH(arm) means[arm] = truth.mean(arm, pulls[arm], successes[arm]);
      gain += own * truth.greedy_mean(pulls, successes, [&](int arm) { return means[arm]; });
      if (last) continue;
      rule.choose(successes, chances);
      EACH(arm) {
        const double flow = own * chances[arm];
        if (flow == 0) continue;
        const Move move(GIVEN_TRANSITION, tile.block, arm, successes);
        const double won = flow * (truth.scale(arm, pulls[arm]) * means[arm]);
        atomicAdd(next_mass + move.lost, flow - won);
        atomicAdd(next_mass + move.lost + move.to_won, won);
        pulled[arm] += flow;
        reward += won * truth.payout(arm, pulls[arm]);
      }
    }
  }
  sums += policy * (ARMS + 2);
  EACH(arm) add_up(sums + arm, pulled[arm]);
  add_up(sums + ARMS, reward);
  add_up(sums + ARMS + 1, gain);
}
