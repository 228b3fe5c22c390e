// Tallying a policy's errors by block. See shortfalls.py.

INLINE void exchange(int& first, int& second) {
  const int held = first;
  first = second;
  second = held;
}

// Goes on to the next distinct order of the successes among twins, or from the last to the first.
INLINE void next_arrangement(IN(signed char) twins, int* successes) {
  for (int group = 0; group < ARMS; ++group) {
    int rise = -1;  // the last of the group that has fewer successes than the one after it
    int later = -1;
    for (int arm = ARMS - 1; arm >= group && rise < 0; --arm) {
      if (twins[arm] != group) continue;
      if (later >= 0 && successes[arm] < successes[later]) rise = arm;
      later = arm;
    }
    if (rise >= 0) {
      int larger = ARMS - 1;
      while (twins[larger] != group || successes[larger] <= successes[rise]) --larger;
      exchange(successes[larger], successes[rise]);
    }
    // Reverse the group after the rise.
    int low = rise + 1;
    int high = ARMS - 1;
    while (low < high) {
      if (twins[low] != group) {
        ++low;
      } else if (twins[high] != group) {
        --high;
      } else {
        exchange(successes[low], successes[high]);
        ++low;
        --high;
      }
    }
    if (rise >= 0) return;
  }
}

// The mean mass of a state's mirror images in its block, which the walk fills unevenly.
__device__ __noinline__ double shared_mass(IN(int) counts, IN(i64) strides, IN(signed char) twins,
                                           IN(double) mass, int start) {
  int successes[ARMS];
  successes_at(start, counts, strides, successes);
  int place = start;
  int images = 0;
  double total = 0;
  do {
    total += mass[place];
    ++images;
    next_arrangement(twins, successes);
    place = 0;
    EACH(arm) place += successes[arm] * (int)strides[arm];
  } while (place != start);
  return total / images;
}

// Numbers that are not negative are ordered as their bits are.
INLINE void raise_to(double* highest, double own) {
  if (own > 0) atomicMax((u64*)highest, (u64)__double_as_longlong(own));
}

// `out` is [block, column]. States that cannot occur are left out.
KERNEL tally(TILING, TRANSITION, IN(double) believed, IN(int) most_successes, ROUND_TABLES,
             IN(double) mass, IN(double) values, IN(double) next_values, double* out) {
  const Tile tile = find_tile(GIVEN_TILING, offsets, blockIdx.x);
  if (tile.begin >= tile.end) return;
  const int* pulls = counts + tile.block * ARMS;
  const i64* own_strides = strides + tile.block * ARMS;
  const signed char* own_twins = twins + tile.block * ARMS;
  const ArmTables tables(believed);
  const BlockRule rule(GIVEN_ROUND_TABLES, 0, pulls);
  mass += offsets[tile.block];
  values += offsets[tile.block];
  out += tile.block * TALLY_COLUMNS;

  double sums[TALLY_COLUMNS] = {};
  for (int place = tile.begin + threadIdx.x; place < tile.end; place += THREADS) {
    int successes[ARMS];
    successes_at(place, pulls, own_strides, successes);
    bool possible = true;
    EACH(arm) possible &= successes[arm] <= most_successes[arm * (tables.horizon + 1) + pulls[arm]];
    if (!possible) continue;

    const double best = values[place];
    double chances[ARMS];
    rule.choose(successes, chances);
    double wrong = 0;
    double shortfall = 0;
    EACH(arm) {
      if (chances[arm] == 0) continue;
      const Move move(GIVEN_TRANSITION, tile.block, arm, successes);
      const double chance = tables.chance(arm, pulls[arm], successes[arm]);
      const double q = expected(chance, tables.payout(arm, pulls[arm]),
                                next_values[move.lost + move.to_won], next_values[move.lost]);
      if (q < lowest_tied(best)) {
        wrong += chances[arm];
        shortfall += chances[arm] * (best - q);
      }
    }
    if (wrong == 0) continue;

    const double own = mass[place];
    const double shared = shared_mass(pulls, own_strides, own_twins, mass, place);
    sums[WRONG_STATES] += wrong;
    sums[WRONG_VISITS] += own * wrong;
    sums[VALUE_LOST] += own * shortfall;
    sums[MOST_LOST] = fmax(sums[MOST_LOST], shared * shortfall);
    sums[MOST_SHORTFALL] = fmax(sums[MOST_SHORTFALL], shortfall);
  }
  add_up(out + WRONG_STATES, sums[WRONG_STATES]);
  add_up(out + WRONG_VISITS, sums[WRONG_VISITS]);
  add_up(out + VALUE_LOST, sums[VALUE_LOST]);
  raise_to(out + MOST_LOST, sums[MOST_LOST]);
  raise_to(out + MOST_SHORTFALL, sums[MOST_SHORTFALL]);
}
