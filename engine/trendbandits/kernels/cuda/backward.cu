// One stage of backward induction. Neighbouring threads take neighbouring places, so a warp reads
// and writes along the contiguous axis. Arrays `by axis` run from that axis outwards.

// States whose loads a thread has under way at once, to keep the memory busy.
constexpr int IN_FLIGHT = ARMS <= 2 ? 4 : ARMS <= 4 ? 2 : 1;

// The block's arms by falling count, then by number.
INLINE void order_axes(IN(int) counts, int (&axes)[ARMS]) {
  EACH(arm) {
    int rank = 0;
    EACH(other) if (comes_before(counts, other, arm)) ++rank;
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
      const unsigned size = counts[axes[axis]] + 1;
      sizes[axis] = size;
      digits[axis] = place % size;
      place /= size;
      steps[axis] = step % size;
      step /= size;
    }
  }

  INLINE void move_on() {
    bool carry = false;
    EACH(axis) {
      digits[axis] += steps[axis] + (carry ? 1 : 0);
      carry = digits[axis] >= sizes[axis];
      digits[axis] -= carry ? sizes[axis] : 0;
    }
  }
};

template <bool keep_policy, bool tabled>
INLINE void induct_tile(const Tiling& tiling, const Transition& transition, IN(double) believed,
                        IN(double) next_values, OUT(double) values, OUT(Mask) masks) {
  const Tile tile = find_tile(tiling, transition.offsets, blockIdx.x);
  int place = tile.begin + threadIdx.x;
  if (place >= tile.end) return;
  const i64 offset = transition.offsets[tile.block];
  const int* counts = transition.counts + tile.block * ARMS;
  const int* successors = transition.successors + tile.block * ARMS;
  const signed char* twins = transition.twins + tile.block * ARMS;

  int axes[ARMS] = {};
  order_axes(counts, axes);
  Odometer successes(counts, axes, place);
  const ArmTables tables(believed);
  const double* successor[ARMS];  // these three are by pulled axis
  Chances<tabled> chances[ARMS];
  double payout[ARMS];
  EACH(pulled) {
    const int arm = axes[pulled];
    successor[pulled] = next_values + transition.next_offsets[successors[arm]];
    chances[pulled].start(tables, arm, counts[arm]);
    payout[pulled] = tables.payout(arm, counts[arm]);
  }
  // The successor's stride along an axis of ours. With few arms the compiler loads each once.
  const auto move = [&](int pulled, int axis) {
    const int arm = axes[pulled];
    const i64* next_strides = transition.next_strides + (i64)successors[arm] * ARMS;
    return (unsigned)next_strides[swapped(axes[axis], arm, twins[arm])];
  };

  // Each turn starts the loads for the next. Left to itself the compiler would put each load just
  // before its use, to save registers, and the thread would wait for them one by one.
  double lost[IN_FLIGHT][ARMS], won[IN_FLIGHT][ARMS];
  int loaded_at[IN_FLIGHT][ARMS];
  const auto load = [&](int i) {
    EACH(pulled) {
      unsigned there = 0;
      EACH(axis) there += successes.digits[axis] * move(pulled, axis);
      lost[i][pulled] = successor[pulled][there];
      won[i][pulled] = successor[pulled][there + move(pulled, pulled)];
      loaded_at[i][pulled] = successes.digits[pulled];
    }
    successes.move_on();
  };
  const auto store = [&](int i) {
    double q[ARMS];
    double best = 0;
    EACH(pulled) {
      const double chance = chances[pulled](loaded_at[i][pulled]);
      q[pulled] = expected(chance, payout[pulled], won[i][pulled], lost[i][pulled]);
      best = pulled == 0 || q[pulled] > best ? q[pulled] : best;
    }
    Mask mask = 0;
    EACH(pulled) mask |= (Mask)(q[pulled] >= best * (1 - TIE) ? 1 : 0) << axes[pulled];
    if (place < tile.end) values[offset + place] = best;
    if (keep_policy && place < tile.end) masks[offset + place] = mask;
    place += THREADS;
  };
  UNROLLED(i, IN_FLIGHT) load(i);
#pragma unroll 1
  while (place + IN_FLIGHT * THREADS < tile.end) {
    UNROLLED(i, IN_FLIGHT) {
      store(i);
      load(i);
    }
  }
  UNROLLED(i, IN_FLIGHT) store(i);
}

// A kernel for each case, so that none pays for another's registers.

KERNEL induct(TILING, TRANSITION, IN(double) believed, IN(double) next_values,
              OUT(double) values) {
  induct_tile<false, false>(GIVEN_TILING, GIVEN_TRANSITION, believed, next_values, values, nullptr);
}

KERNEL induct_and_keep(TILING, TRANSITION, IN(double) believed, IN(double) next_values,
                       OUT(double) values, OUT(Mask) masks) {
  induct_tile<true, false>(GIVEN_TILING, GIVEN_TRANSITION, believed, next_values, values, masks);
}

KERNEL induct_tabled(TILING, TRANSITION, IN(double) believed, IN(double) next_values,
                     OUT(double) values) {
  induct_tile<false, true>(GIVEN_TILING, GIVEN_TRANSITION, believed, next_values, values, nullptr);
}

KERNEL induct_and_keep_tabled(TILING, TRANSITION, IN(double) believed, IN(double) next_values,
                              OUT(double) values, OUT(Mask) masks) {
  induct_tile<true, true>(GIVEN_TILING, GIVEN_TRANSITION, believed, next_values, values, masks);
}
