// Tallying a policy's errors by block. See shortfalls.py.

// Steps through the distinct orders of the successes among twins, as an odometer does.
INLINE void next_arrangement(IN(signed char) twins, int* successes) {
  const auto swap = [&](int a, int b) {
    const int held = successes[a];
    successes[a] = successes[b], successes[b] = held;
  };
  for (int group = 0; group < ARMS; ++group) {
    int later = -1, rise = -1;
    for (int arm = ARMS - 1; arm >= group && rise < 0; --arm) {
      if (twins[arm] != group) continue;
      if (later >= 0 && successes[arm] < successes[later]) rise = arm;
      later = arm;
    }
    for (int arm = ARMS - 1; rise >= 0; --arm) {
      if (twins[arm] != group || successes[arm] <= successes[rise]) continue;
      swap(arm, rise);
      break;
    }
    for (int low = rise + 1, high = ARMS - 1; low < high;) {
      if (twins[low] != group) ++low;
      else if (twins[high] != group) --high;
      else swap(low++, high--);
    }
    if (rise >= 0) return;
  }
}

// The mean over the mirror images within a block, among which the walk does not spread it.
__device__ __noinline__ double shared_mass(IN(int) counts, IN(i64) strides, IN(signed char) twins,
                                           IN(double) mass, int start) {
  int successes[ARMS], place = start, images = 0;
  double total = 0;
  successes_at(start, counts, strides, successes);
  do {
    total += mass[place], ++images, place = 0;
    next_arrangement(twins, successes);
    EACH(arm) place += successes[arm] * (int)strides[arm];
  } while (place != start);
  return total / images;
}

// Numbers that are not negative are ordered as their bits are.
INLINE void raise_to(double* highest, double own) {
  if (own > 0) atomicMax((u64*)highest, (u64)__double_as_longlong(own));
}

// `out` is [block, column]. States that cannot occur are left out.
KERNEL tally(TILING, STEP, IN(double) believed, IN(int) most_successes, CHOOSERS, IN(double) mass,
             IN(double) values, IN(double) next_values, double* out) {
  const Tile tile = own_tile(first_block, tiles, tile_size, offsets, blockIdx.x);
  if (tile.begin >= tile.end) return;
  const i64 row = tile.block * ARMS;
  const ArmTables tables(believed);
  const Chooser chooser(CHOOSERS_ARGUMENTS, 0, counts + row);
  mass += offsets[tile.block], values += offsets[tile.block], out += tile.block * TALLY_COLUMNS;
  double sums[TALLY_COLUMNS] = {};
  for (int place = tile.begin + threadIdx.x; place < tile.end; place += THREADS) {
    int successes[ARMS];
    successes_at(place, counts + row, strides + row, successes);
    bool possible = true;
    EACH(arm)
      possible &= successes[arm] <= most_successes[arm * (tables.horizon + 1) + counts[row + arm]];
    if (!possible) continue;
    const double best = values[place];
    double chances[ARMS], wrong = 0, shortfall = 0;
    chooser.choose(successes, chances);
    EACH(arm) {
      if (chances[arm] == 0) continue;
      const Move move(STEP_ARGUMENTS, tile.block, arm, successes);
      const int n = counts[row + arm];
      const double q = expected(tables.chance(arm, n, successes[arm]), tables.payout(arm, n),
                                next_values[move.lost + move.to_won], next_values[move.lost]);
      if (q < lowest_tied(best)) wrong += chances[arm], shortfall += chances[arm] * (best - q);
    }
    if (wrong == 0) continue;
    const double own = mass[place];
    sums[WRONG_STATES] += wrong, sums[WRONG_VISITS] += own * wrong;
    sums[VALUE_LOST] += own * shortfall;
    const double shared = shared_mass(counts + row, strides + row, twins + row, mass, place);
    sums[MOST_LOST] = fmax(sums[MOST_LOST], shared * shortfall);
    sums[MOST_SHORTFALL] = fmax(sums[MOST_SHORTFALL], shortfall);
  }
  UNROLLED(column, MOST_LOST) add_up(out + column, sums[column]);
  raise_to(out + MOST_LOST, sums[MOST_LOST]), raise_to(out + MOST_SHORTFALL, sums[MOST_SHORTFALL]);
}
