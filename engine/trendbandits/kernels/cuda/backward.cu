// One stage of backward induction. Neighbouring threads take neighbouring places, so a warp reads
// and writes along the contiguous axis. Arrays `by axis` run from that axis outwards.

// States whose loads a thread has under way at once, to keep the memory busy.
constexpr int IN_FLIGHT = ARMS <= 2 ? 4 : ARMS <= 4 ? 2 : 1;

// The block's arms by falling count, then by number.
INLINE void order_axes(IN(int) counts, int (&axes)[ARMS]) {
  EACH(arm) {
    int rank = 0;
    EACH(other) rank += counts[other] + (other < arm) > counts[arm];
    EACH(axis) if (axis == rank) axes[axis] = arm;
  }
}

// The successes by axis at a place that moves on by THREADS at a time, without dividing again.
// Past the end of the block it starts over, so it always stands on a state.
struct Odometer {
  int digits[ARMS], steps[ARMS], sizes[ARMS];

  INLINE Odometer(IN(int) counts, const int (&axes)[ARMS], unsigned place) {
    unsigned step = THREADS;
    EACH(axis) {
      const unsigned size = sizes[axis] = counts[axes[axis]] + 1;
      digits[axis] = place % size, place /= size;
      steps[axis] = step % size, step /= size;
    }
  }

  INLINE void move_on() {
    bool carry = false;
    EACH(axis) {
      digits[axis] += steps[axis] + carry;
      carry = digits[axis] >= sizes[axis];
      digits[axis] -= carry ? sizes[axis] : 0;
    }
  }
};

template <bool keep_policy, bool tabled>
INLINE void induct_tile(TILING, STEP, IN(double) believed, IN(double) next_values,
                        OUT(double) values, OUT(Mask) masks) {
  const Tile tile = own_tile(first_block, tiles, tile_size, offsets, blockIdx.x);
  int place = tile.begin + threadIdx.x;
  if (place >= tile.end) return;
  const i64 row = tile.block * ARMS, offset = offsets[tile.block];

  int axes[ARMS] = {};
  order_axes(counts + row, axes);
  Odometer successes(counts + row, axes, place);
  const double* successor[ARMS];  // all of these by pulled axis
  const ArmTables tables(believed);
  Chances<tabled> chances[ARMS];
  double payout[ARMS];
  EACH(k) {
    const int arm = axes[k], n = counts[row + arm];
    successor[k] = next_values + next_offsets[successors[row + arm]];
    chances[k].start(tables, arm, n), payout[k] = tables.payout(arm, n);
  }
  // The successor's stride along an axis of ours. With few arms the compiler loads each once.
  const auto move = [&](int pulled, int axis) {
    const i64* next = next_strides + (i64)successors[row + axes[pulled]] * ARMS;
    return (unsigned)next[swapped(axes[axis], axes[pulled], twins[row + axes[pulled]])];
  };

  // Each turn starts the loads for the next. Left to itself the compiler would put each load just
  // before its use, to save registers, and the thread would wait for them one by one.
  double lost[IN_FLIGHT][ARMS], won[IN_FLIGHT][ARMS];
  int loaded_at[IN_FLIGHT][ARMS];
  const auto load = [&](int i) {
    EACH(k) {
      unsigned there = 0;
      EACH(axis) there += successes.digits[axis] * move(k, axis);
      lost[i][k] = successor[k][there], won[i][k] = successor[k][there + move(k, k)];
      loaded_at[i][k] = successes.digits[k];
    }
    successes.move_on();
  };
  const auto store = [&](int i) {
    double q[ARMS], best = 0;
    EACH(k) {
      q[k] = expected(chances[k](loaded_at[i][k]), payout[k], won[i][k], lost[i][k]);
      best = k == 0 || q[k] > best ? q[k] : best;
    }
    Mask mask = 0;
    EACH(k) mask |= (Mask)(q[k] >= best * (1 - TIE)) << axes[k];
    if (place < tile.end) values[offset + place] = best;
    if (keep_policy && place < tile.end) masks[offset + place] = mask;
    place += THREADS;
  };
  UNROLLED(i, IN_FLIGHT) load(i);
#pragma unroll 1
  while (place + IN_FLIGHT * THREADS < tile.end) UNROLLED(i, IN_FLIGHT) store(i), load(i);
  UNROLLED(i, IN_FLIGHT) store(i);
}

// A kernel for each case, so that none pays for another's registers.
#define INDUCT TILING, STEP, IN(double) believed, IN(double) next_values, OUT(double) values
#define INDUCT_ARGUMENTS \
  first_block, tiles, tile_size, STEP_ARGUMENTS, believed, next_values, values

KERNEL induct(INDUCT) {
  induct_tile<false, false>(INDUCT_ARGUMENTS, nullptr);
}

KERNEL induct_and_keep(INDUCT, OUT(Mask) masks) {
  induct_tile<true, false>(INDUCT_ARGUMENTS, masks);
}

KERNEL induct_tabled(INDUCT) {
  induct_tile<false, true>(INDUCT_ARGUMENTS, nullptr);
}

KERNEL induct_and_keep_tabled(INDUCT, OUT(Mask) masks) {
  induct_tile<true, true>(INDUCT_ARGUMENTS, masks);
}
