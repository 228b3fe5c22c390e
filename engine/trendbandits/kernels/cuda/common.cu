// What all the kernels share. Each computes what the CPU kernel of the same name does, from the
// tables of blocks.py. Offsets into a stage have 64 bits; places within one block fit in 32.
// Every scalar argument is an i64 or a double, which is how CuPy passes Python's numbers.
//
// A kernel takes a record as its separate fields, so that each pointer keeps its __restrict__.
// A macro such as TILING declares those parameters, Python passes them as one record of that name,
// and GIVEN_TILING gathers them into a struct again.

typedef long long i64;
typedef unsigned long long u64;
#if MASK_BYTES == 1
typedef unsigned char Mask;  // bit a is set if arm a is best
#else
typedef u64 Mask;
#endif

#define KERNEL extern "C" __global__ void __launch_bounds__(THREADS)
#define INLINE __device__ __forceinline__
#define IN(type) const type* __restrict__
#define OUT(type) type* __restrict__

// Unrolled loops keep the arrays by arm in registers, as long as there are few arms.
#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < count; ++i)
#if ARMS <= MOST_UNROLLED_ARMS
#define EACH(arm) UNROLLED(arm, ARMS)
#else
#define EACH(arm) _Pragma("unroll 1") for (int arm = 0; arm < ARMS; ++arm)
#endif

// See blocks.py.
#define STAGE IN(int) counts, IN(i64) strides, IN(i64) offsets
#define TRANSITION                                                              \
  IN(int) counts, IN(i64) strides, IN(i64) offsets, IN(signed char) twins,      \
      IN(int) successors, IN(i64) next_strides, IN(i64) next_offsets
#define GIVEN_TRANSITION \
  Transition { counts, strides, offsets, twins, successors, next_strides, next_offsets }

struct Transition {
  const int* counts;
  const i64 *strides, *offsets;
  const signed char* twins;
  const int* successors;
  const i64 *next_strides, *next_offsets;
};

// Every block of states has as many tiles as the largest needs, so finding one takes a division.
#define TILING i64 first_block, i64 tiles, i64 tile_size
#define GIVEN_TILING Tiling { first_block, tiles, tile_size }

struct Tiling {
  i64 first_block, tiles, tile_size;
};

// The places that one thread block works on. A tile past the end of its block is empty.
struct Tile {
  i64 block;
  int begin, end;
};

INLINE Tile find_tile(const Tiling& tiling, IN(i64) offsets, unsigned number) {
  const i64 block = tiling.first_block + number / (unsigned)tiling.tiles;
  const int begin = number % (unsigned)tiling.tiles * (int)tiling.tile_size;
  const int size = (int)(offsets[block + 1] - offsets[block]) - PADDING;
  return {block, begin, min(size, begin + (int)tiling.tile_size)};
}

INLINE i64 thread_number() { return (i64)blockIdx.x * blockDim.x + threadIdx.x; }

INLINE double lowest_tied(double best) { return best * (best > 0 ? 1 - TIE : 1 + TIE); }

INLINE i64 triangle(i64 pulls, i64 successes) { return pulls * (pulls + 1) / 2 + successes; }

// Where `axis` lies in the block that a pull of `arm` leads to.
INLINE int swapped(int axis, int arm, int twin) {
  return axis == arm ? twin : axis == twin ? arm : axis;
}

// Whether `other` comes before `arm` by falling count, and then by number.
INLINE bool comes_before(const int* counts, int other, int arm) {
  return other < arm ? counts[other] >= counts[arm] : counts[other] > counts[arm];
}

INLINE void successes_at(int place, IN(int) counts, IN(i64) strides, int (&successes)[ARMS]) {
  EACH(arm) successes[arm] = place / (unsigned)strides[arm] % (counts[arm] + 1u);
}

// Where a pull leads in the next stage if it fails, and how much further on if it succeeds.
struct Move {
  i64 lost, to_won;

  INLINE Move(const Transition& transition, i64 block, int arm, const int (&successes)[ARMS]) {
    const i64 successor = transition.successors[block * ARMS + arm];
    const i64* moves = transition.next_strides + successor * ARMS;
    const int twin = transition.twins[block * ARMS + arm];
    to_won = moves[twin];
    lost = transition.next_offsets[successor];
    EACH(axis) lost += successes[axis] * moves[swapped(axis, arm, twin)];
  }
};

// Every thread of a warp must call this. One atomic addition then stands for all of them.
INLINE void add_up(double* total, double own) {
#ifdef __CUDA_ARCH__
  if (!__any_sync(~0u, own != 0)) return;
  for (int away = 16; away; away /= 2) own += __shfl_down_sync(~0u, own, away);
  if (threadIdx.x % 32) return;
#endif
  if (own != 0) atomicAdd(total, own);
}

// With few `steps` this is bound by memory, and with many by float64 arithmetic.
KERNEL probe(OUT(double) numbers, i64 size, i64 steps) {
  const i64 own = thread_number();
  if (own >= size) return;
  double x = numbers[own];
  for (i64 step = 0; step < steps; ++step) x = fma(x, 0.5, 0.25);
  numbers[own] = x;
}
