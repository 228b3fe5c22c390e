// The FH-Gittins index: bracketed for whole tables, exact where that decides. See gittins.py.

// CuPy compiles with floats below this flushed to zero, which would take an upper bound down.
constexpr double SMALLEST_FLOAT = 1.2e-38;

// Bounds the index after n pulls, for every number of successes and for `ends` values of
// pulls + remaining from `last_end` down. The advantages are [price, end, successes], those
// after n + 1 pulls too, and count only up to `paying`: the number of prices where they are > 0.
KERNEL bracket(IN(double) believed, i64 kind, IN(double) prices, i64 n, i64 last_end, i64 ends,
               i64 cells, IN(double) next_advantages, IN(int) next_paying, OUT(double) advantages,
               OUT(int) paying, OUT(float) bounds) {
  const ArmTables tables(believed);
  const i64 own = thread_number();
  if (own >= ends * (n + 1)) return;
  const i64 s = own % (n + 1);
  const i64 end_number = own / (n + 1);
  const i64 remaining = last_end - end_number - n;
  const i64 lost = end_number * (n + 2) + s;  // the cell after a failure
  const int if_lost = remaining > 1 ? next_paying[lost] : 0;
  const int if_won = remaining > 1 ? next_paying[lost + 1] : 0;
  const double p = tables.chance(kind, n, s);
  const double reward = p * tables.payout(kind, n);
  const auto advantage = [&](int j) {
    const double after_won = j < if_won ? next_advantages[j * cells + lost + 1] : 0;
    const double after_lost = j < if_lost ? next_advantages[j * cells + lost] : 0;
    return reward - prices[j] + fma(p, after_won, (1 - p) * after_lost);
  };

  const int paying_later = max(if_lost, if_won);
  int count = 0;
#pragma unroll 4
  for (int j = 0; j < paying_later; ++j) {
    const double found = advantage(j);
    advantages[j * cells + own] = found;
    if (found > 0) ++count;
  }
  // Above its successors' indices only the state's own reward can pay.
  while (count >= paying_later && advantage(count) > 0) {
    advantages[count * cells + own] = advantage(count);
    ++count;
  }
  paying[own] = count;

  double low = 0;
  double high = 0;
  if (count) {
    // A chord lies above a convex function between its ends, and below it outside them.
    const int j = count - 1;
    const double left = prices[j];
    const double right = prices[j + 1];
    const double width = right - left;
    const double above = advantage(j);
    const double below = advantage(j + 1);
    low = left;
    if (j && left - prices[j - 1] > 1e-3 * width)
      low += above * ((left - prices[j - 1]) / (advantage(j - 1) - above));
    if (prices[j + 2] - right > 1e-3 * width)
      low = fmax(low, right + below * ((prices[j + 2] - right) / (below - advantage(j + 2))));
    low = (low - 1e-9 * width) * (1 - WIDENING);
    high = fmax((left + width * (above / (above - below))) * (1 + WIDENING), SMALLEST_FLOAT);
  }
  const i64 played = tables.horizon - remaining;
  bounds += 2 * (played * (played + 1) * (played + 2) / 6 + triangle(n, s));
  bounds[LOW] = low < SMALLEST_FLOAT ? 0.0f : (float)low;
  bounds[HIGH] = (float)high;
}

// See `IndexSlice` and `SettlingList` in backends/gpu/indices.py.
#define INDEX_SLICE IN(float) brackets, i64 kind_entries, OUT(double) scores, i64 entries
#define GIVEN_INDEX_SLICE IndexSlice { brackets, kind_entries, scores, entries }
#define SETTLING_LIST \
  int* items, int* lengths, int* stamps, i64 stamp, IN(int) kinds, i64 kind_count, i64 round
#define GIVEN_SETTLING_LIST SettlingList { items, lengths, stamps, stamp, kinds, kind_count, round }

struct IndexSlice {
  const float* brackets;
  i64 kind_entries;
  double* scores;
  i64 entries;
};

struct SettlingList {
  int *items, *lengths, *stamps;
  i64 stamp;
  const int* kinds;
  i64 kind_count, round;
};

// Empties the next round's list, and gives every index its lower bound for a score.
INLINE void start_list(const IndexSlice& slice, const SettlingList& list) {
  if (thread_number() == 0) list.lengths[(list.stamp + 1) & 1] = 0;
  const i64 threads = (i64)gridDim.x * blockDim.x;
  for (i64 kind = 0; kind < list.kind_count; ++kind) {
    const float* brackets = slice.brackets + 2 * kind * slice.kind_entries;
    for (i64 i = thread_number(); i < triangle(list.round, 0); i += threads)
      slice.scores[kind * slice.entries + i] = brackets[2 * i + LOW];
  }
}

// Lists the indices that one state's choice needs exactly, unless they are listed already.
INLINE void list_contenders(const IndexSlice& slice, const SettlingList& list, const int* pulls,
                            const int* successes) {
  i64 indices[ARMS];
  double highs[ARMS];
  i64 leader = 0;
  double floor = -1;
  EACH(arm) {
    const i64 entry = triangle(pulls[arm], successes[arm]);
    const float* bounds = slice.brackets + 2 * (list.kinds[arm] * slice.kind_entries + entry);
    indices[arm] = list.kinds[arm] * slice.entries + entry;
    highs[arm] = bounds[HIGH];
    if (bounds[LOW] > floor) {
      floor = bounds[LOW];
      leader = indices[arm];
    }
  }
  floor = lowest_tied(floor);
  bool contested = false;  // arms in one state tie, whatever their index
  EACH(arm) contested |= highs[arm] >= floor && indices[arm] != leader;
  if (!contested) return;
  EACH(arm) {
    if (highs[arm] < floor || highs[arm] == 0 || list.stamps[indices[arm]] == list.stamp) continue;
    if (atomicExch(list.stamps + indices[arm], (int)list.stamp) == list.stamp) continue;
    int* item = list.items + 3 * (i64)atomicAdd(list.lengths + (list.stamp & 1), 1);
    item[0] = list.kinds[arm];
    item[1] = pulls[arm];
    item[2] = successes[arm];
  }
}

// Lists for the states with mass, or with `everywhere` for all of them.
KERNEL list_for_stage(TILING, STAGE, IN(double) mass, i64 everywhere, INDEX_SLICE, SETTLING_LIST) {
  start_list(GIVEN_INDEX_SLICE, GIVEN_SETTLING_LIST);
  const Tile tile = find_tile(GIVEN_TILING, offsets, blockIdx.x);
  counts += tile.block * ARMS;
  strides += tile.block * ARMS;
  mass += offsets[tile.block];
  for (int place = tile.begin + threadIdx.x; place < tile.end; place += THREADS) {
    if (!everywhere && mass[place] <= NEGLIGIBLE) continue;
    int successes[ARMS];
    successes_at(place, counts, strides, successes);
    list_contenders(GIVEN_INDEX_SLICE, GIVEN_SETTLING_LIST, counts, successes);
  }
}

KERNEL list_for_runs(RUN_COUNTS, INDEX_SLICE, SETTLING_LIST) {
  start_list(GIVEN_INDEX_SLICE, GIVEN_SETTLING_LIST);
  if (thread_number() >= runs) return;
  const Counts own(all_pulls, all_successes, runs, thread_number());
  list_contenders(GIVEN_INDEX_SLICE, GIVEN_SETTLING_LIST, own.pulls, own.successes);
}

// Dinkelbach's iteration. A thread block takes one index at a time, and its threads share out the
// successes of each number of pulls. All of them see the same ratios, and so the same barriers.
KERNEL settle(IN(int) items, IN(int) length, IN(double) believed, i64 remaining, INDEX_SLICE) {
  // By the parity of the pulls, and successes: what the best rule earns and spends from there.
  __shared__ double rewards[2][MOST_REMAINING + 1], pulls[2][MOST_REMAINING + 1];
  const ArmTables tables(believed);
  for (i64 item = blockIdx.x; item < length[0]; item += gridDim.x) {
    const int kind = items[3 * item];
    const int played = items[3 * item + 1];
    const int won = items[3 * item + 2];
    double price = brackets[2 * (kind * kind_entries + triangle(played, won)) + LOW];
    bool rising = true;
    while (rising) {
      for (int s = threadIdx.x; s <= remaining; s += blockDim.x) {
        rewards[remaining & 1][s] = 0;
        pulls[remaining & 1][s] = 0;
      }
      __syncthreads();
      for (int n = (int)remaining - 1; n >= 0; --n) {
        const double payout = tables.payout(kind, played + n);
        const double* next_rewards = rewards[(n + 1) & 1];
        const double* next_pulls = pulls[(n + 1) & 1];
        Chances<false> by_formula;
        by_formula.start(tables, kind, played + n);
        for (int s = threadIdx.x; s <= n; s += blockDim.x) {
          const double p =
              tables.entries ? tables.chance(kind, played + n, won + s) : by_formula(won + s);
          const double earned = expected(p, payout, next_rewards[s + 1], next_rewards[s]);
          const double spent = 1 + expected(p, 0, next_pulls[s + 1], next_pulls[s]);
          const bool goes_on = n == 0 || earned >= price * spent;
          rewards[n & 1][s] = goes_on ? earned : 0;
          pulls[n & 1][s] = goes_on ? spent : 0;
        }
        __syncthreads();
      }
      const double ratio = rewards[0][0] / pulls[0][0];
      rising = ratio > price * (1 + CONVERGED);
      price = ratio;
      __syncthreads();
    }
    if (threadIdx.x == 0) scores[kind * entries + triangle(played, won)] = price;
  }
}
