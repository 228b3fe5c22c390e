// From a round's tables to the chances of each pull, for any policy that decides by counts.

// Turns scores into chances, in place.
INLINE void share_among_best(double (&scores)[ARMS], double exploration) {
  double best = scores[0];
  EACH(arm) best = fmax(best, scores[arm]);
  const double floor = lowest_tied(best);
  int tied = 0;
  EACH(arm) tied += scores[arm] >= floor;
  const double share = (1 - exploration) * (1.0 / tied);
  EACH(arm) scores[arm] = (scores[arm] >= floor ? share : 0) + exploration / ARMS;
}

// `rows` [policy, arm] leads into `scores` [row, entries]. The optimal policy has `masks` instead,
// in a stage of its own, which may be folded where that of the walk is not.
#define CHOOSERS                                                                     \
  IN(double) formulas, IN(int) rows, IN(double) scores, i64 entries, i64 round,      \
      IN(int) best_kinds, IN(int) best_counts, IN(i64) best_strides,                 \
      IN(i64) best_offsets, i64 first_best_block, i64 stop_best_block, IN(Mask) masks
#define CHOOSERS_ARGUMENTS                                                               \
  formulas, rows, scores, entries, round, best_kinds, best_counts, best_strides, best_offsets, \
      first_best_block, stop_best_block, masks

// One policy's choices in the states that have these pulls.
struct Chooser {
  bool by_masks;
  double exploration;
  const double* scores_by_successes[ARMS];
  const Mask* block_masks;
  int axes[ARMS], strides[ARMS];

  INLINE Chooser(CHOOSERS, i64 policy, const int* pulls) {
    const Formula formula(formulas, policy, round);
    by_masks = formula.code == BEST_ARMS, exploration = formula.exploration;
    if (!by_masks) {
      EACH(arm) scores_by_successes[arm] =
          scores + rows[policy * ARMS + arm] * entries + triangle(pulls[arm], 0);
      return;
    }
    // The arm with the r-th most pulls of its kind is stored on that kind's r-th axis.
    EACH(arm) {
      int rank = 0;
      EACH(other)
        rank += best_kinds[other] == best_kinds[arm] && pulls[other] + (other < arm) > pulls[arm];
      axes[arm] = arm;
      EACH(axis) if (best_kinds[axis] == best_kinds[arm] && rank-- == 0) axes[arm] = axis;
    }
    int stored[ARMS] = {};
    EACH(axis) EACH(arm) stored[axis] += axes[arm] == axis ? pulls[arm] : 0;
    i64 low = first_best_block, high = stop_best_block;
    while (high - low > 1) {
      const i64 middle = (low + high) / 2;
      int excess = 0;
      EACH(axis) excess = excess ? excess : best_counts[middle * ARMS + axis] - stored[axis];
      (excess <= 0 ? low : high) = middle;
    }
    block_masks = masks + best_offsets[low];
    EACH(arm) strides[arm] = (int)best_strides[low * ARMS + axes[arm]];
  }

  INLINE void choose(const int* successes, double (&chances)[ARMS]) const {
    if (!by_masks) {
      EACH(arm) chances[arm] = scores_by_successes[arm][successes[arm]];
      return share_among_best(chances, exploration);
    }
    int place = 0;
    EACH(arm) place += successes[arm] * strides[arm];
    const u64 mask = block_masks[place];
    const double share = 1.0 / __popcll(mask);
    EACH(arm) chances[arm] = mask >> axes[arm] & 1 ? share : 0;
  }
};

// `out` is [state, arm], for the first policy.
KERNEL choose(COUNTS, CHOOSERS, OUT(double) out) {
  const i64 state = thread_number();
  if (state >= runs) return;
  const Counts own(all_pulls, all_successes, runs, state);
  double chances[ARMS];
  Chooser(CHOOSERS_ARGUMENTS, 0, own.pulls).choose(own.successes, chances);
  EACH(arm) out[state * ARMS + arm] = chances[arm];
}
