// From a round's tables to the chances of each pull, for any policy that decides by counts.

// Turns scores into chances, in place.
INLINE void share_among_best(double (&scores)[ARMS], double exploration) {
  double best = scores[0];
  EACH(arm) best = fmax(best, scores[arm]);
  const double floor = lowest_tied(best);
  int tied = 0;
  EACH(arm) if (scores[arm] >= floor) ++tied;
  const double share = (1 - exploration) * (1.0 / tied);
  EACH(arm) scores[arm] = (scores[arm] >= floor ? share : 0) + exploration / ARMS;
}

// See `RoundTables` in backends/gpu/choices.py.
#define ROUND_TABLES                                                                \
  IN(double) policies, IN(int) rows, IN(double) scores, i64 entries, i64 round,     \
      IN(int) best_kinds, IN(int) best_counts, IN(i64) best_strides,                \
      IN(i64) best_offsets, i64 first_best_block, i64 stop_best_block, IN(Mask) masks
#define GIVEN_ROUND_TABLES                                                          \
  RoundTables {                                                                     \
    policies, rows, scores, entries, round, best_kinds, best_counts, best_strides,  \
        best_offsets, first_best_block, stop_best_block, masks                      \
  }

struct RoundTables {
  const double* policies;
  const int* rows;
  const double* scores;
  i64 entries, round;
  const int *best_kinds, *best_counts;
  const i64 *best_strides, *best_offsets;
  i64 first_best_block, stop_best_block;
  const Mask* masks;
};

// One policy's choices in the states that have these pulls.
struct BlockRule {
  bool by_masks;
  double exploration;
  const double* scores_by_successes[ARMS];
  const Mask* block_masks;
  int axes[ARMS], strides[ARMS];

  INLINE BlockRule(const RoundTables& tables, i64 policy, const int* pulls) {
    const RoundScore score(tables.policies, policy, tables.round);
    by_masks = score.source() == FROM_MASKS;
    exploration = score.exploration;
    if (!by_masks) {
      EACH(arm) {
        const i64 row = tables.rows[policy * ARMS + arm];
        scores_by_successes[arm] = tables.scores + row * tables.entries + triangle(pulls[arm], 0);
      }
      return;
    }
    find_axes(tables.best_kinds, pulls);
    const i64 block = find_block(tables, pulls);
    block_masks = tables.masks + tables.best_offsets[block];
    EACH(arm) strides[arm] = (int)tables.best_strides[block * ARMS + axes[arm]];
  }

  // The arm with the r-th most pulls of its kind is stored on that kind's r-th axis.
  INLINE void find_axes(const int* kinds, const int* pulls) {
    EACH(arm) {
      int rank = 0;
      EACH(other) if (kinds[other] == kinds[arm] && comes_before(pulls, other, arm)) ++rank;
      axes[arm] = arm;
      EACH(axis) {
        if (kinds[axis] != kinds[arm]) continue;
        if (rank == 0) axes[arm] = axis;
        --rank;
      }
    }
  }

  INLINE i64 find_block(const RoundTables& tables, const int* pulls) const {
    int stored[ARMS] = {};
    EACH(axis) EACH(arm) stored[axis] += axes[arm] == axis ? pulls[arm] : 0;
    i64 low = tables.first_best_block;
    i64 high = tables.stop_best_block;
    while (high - low > 1) {
      const i64 middle = (low + high) / 2;
      int excess = 0;  // of the block's count, on the first axis where they differ
      EACH(axis) if (excess == 0) excess = tables.best_counts[middle * ARMS + axis] - stored[axis];
      if (excess <= 0) {
        low = middle;
      } else {
        high = middle;
      }
    }
    return low;
  }

  INLINE void choose(const int* successes, double (&chances)[ARMS]) const {
    if (!by_masks) {
      EACH(arm) chances[arm] = scores_by_successes[arm][successes[arm]];
      share_among_best(chances, exploration);
      return;
    }
    int place = 0;
    EACH(arm) place += successes[arm] * strides[arm];
    const u64 mask = block_masks[place];
    const double share = 1.0 / __popcll(mask);
    EACH(arm) chances[arm] = (mask >> axes[arm]) & 1 ? share : 0;
  }
};

// `out` is [state, arm], for the first policy.
KERNEL choose(RUN_COUNTS, ROUND_TABLES, OUT(double) out) {
  const i64 state = thread_number();
  if (state >= runs) return;
  const Counts own(all_pulls, all_successes, runs, state);
  double chances[ARMS];
  BlockRule(GIVEN_ROUND_TABLES, 0, own.pulls).choose(own.successes, chances);
  EACH(arm) out[state * ARMS + arm] = chances[arm];
}
