// One round of many simulated runs, with the very draws of simulation.py.

INLINE double uniform(u64 key, u64 stream, u64 count) {
  u64 z = key + ((count << 8) + stream + 1) * 0x9E3779B97F4A7C15ull;
  z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9ull;
  z = (z ^ z >> 27) * 0x94D049BB133111EBull;
  return (double)((z ^ z >> 31) >> 11) / (1ull << 53);
}

// `pulled` is [arm, lane], so that the runs do not all wait for one counter.
KERNEL advance(IN(u64) keys, IN(double) means, int* pulls, int* successes, OUT(double) reward,
               OUT(double) greedy_gain, i64 runs, IN(double) chances, IN(double) payouts,
               i64 horizon, i64 round, double* pulled, i64 lanes) {
  const i64 run = thread_number();
  if (run >= runs) return;
  means += run * ARMS, pulls += run * ARMS, successes += run * ARMS, chances += run * ARMS;
  const double draw = uniform(keys[run], CHOICE_STREAM, round);
  double below = 0;
  int chosen = 0;
  EACH(arm) {
    // The last arm with a chance takes what rounding leaves over.
    if (chances[arm] > 0 && below <= draw) chosen = arm;
    below += chances[arm];
  }
  const int n = pulls[chosen]++;
  successes[chosen] += uniform(keys[run], chosen, n) < means[chosen];
  reward[run] += means[chosen] * payouts[chosen * horizon + n];
  greedy_gain[run] = greedy_mean(pulls, successes, [&](int arm) { return means[arm]; });
  atomicAdd(pulled + chosen * lanes + run % lanes, 1.0);
}
