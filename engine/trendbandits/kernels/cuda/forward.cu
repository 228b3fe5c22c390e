// Pushing probability from one stage to the next.

#define VISITS IN(int) blocks, IN(int) pulls, IN(int) successes, IN(double) mass, i64 states
#define TRUE_MEAN(arm) \
  (fixed_means ? means[arm] : posterior_mean(priors + 2 * arm, pulls[arm], successes[arm]))

// Moves the states with mass out of the stage, in any order, and leaves zeros behind.
KERNEL collect(TILING, STAGE, OUT(double) stage_mass, u64* found, OUT(int) blocks, OUT(int) pulls,
               OUT(int) successes, OUT(double) mass) {
  const Tile tile = own_tile(first_block, tiles, tile_size, offsets);
  counts += tile.block * ARMS, strides += tile.block * ARMS, stage_mass += offsets[tile.block];
  for (int place = tile.begin + threadIdx.x; place < tile.end; place += THREADS) {
    const double own = stage_mass[place];
    if (own != 0) stage_mass[place] = 0;
    if (own <= NEGLIGIBLE) continue;
    const u64 state = atomicAdd(found, 1ull);  // the compiler makes this one addition a warp
    blocks[state] = (int)tile.block, mass[state] = own;
    EACH(arm) {
      pulls[state * ARMS + arm] = counts[arm];
      successes[state * ARMS + arm] = place / (unsigned)strides[arm] % (counts[arm] + 1u);
    }
  }
}

// `terms` is [arm, state]: the chance of each pull, and in one more row the reward.
KERNEL push(STEP, VISITS, IN(double) chances, TRUTH, double* next_mass, OUT(double) terms) {
  const i64 state = thread_number();
  if (state >= states) return;
  pulls += state * ARMS, successes += state * ARMS;
  const i64 row = (i64)blocks[state] * ARMS;
  double reward = 0;
  EACH(arm) {
    const double flow = terms[arm * states + state] = mass[state] * chances[state * ARMS + arm];
    if (flow == 0) continue;
    const i64 successor = successors[row + arm];
    const i64* moves = next_strides + successor * ARMS;
    const int twin = twins[row + arm];
    i64 at = next_offsets[successor];
    EACH(axis) at += successes[axis] * moves[swapped(axis, arm, twin)];
    const double won = flow * TRUE_MEAN(arm);
    atomicAdd(next_mass + at, flow - won);
    atomicAdd(next_mass + at + moves[twin], won);
    reward += won * payouts[arm * horizon + pulls[arm]];
  }
  terms[ARMS * states + state] = reward;
}

KERNEL greedy_gain(VISITS, TRUTH, OUT(double) terms) {
  const i64 state = thread_number();
  if (state >= states) return;
  pulls += state * ARMS, successes += state * ARMS;
  const auto mean_of = [&](int arm) { return TRUE_MEAN(arm); };
  terms[state] = mass[state] * greedy_mean(pulls, successes, mean_of);
}
