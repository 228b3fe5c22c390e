// What all the kernels share. Each computes what the CPU kernel of the same name does, from the
// tables of blocks.py. Offsets into a stage have 64 bits; places within one block fit in 32.
// Every scalar argument is an i64 or a double, which is how CuPy passes Python's numbers.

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
#if ARMS <= 8
#define EACH(arm) UNROLLED(arm, ARMS)
#else
#define EACH(arm) _Pragma("unroll 1") for (int arm = 0; arm < ARMS; ++arm)
#endif

// The fields of the named tuples of the same names, and the sizes that go with them.
#define STAGE IN(int) counts, IN(i64) strides, IN(i64) offsets
#define STEP \
  STAGE, IN(signed char) twins, IN(int) successors, IN(i64) next_strides, IN(i64) next_offsets
#define TRUTH IN(double) payouts, IN(double) priors, IN(double) means, i64 horizon, i64 fixed_means
#define STATES IN(int) pulls, IN(int) successes, i64 states
#define TILING i64 first_block, i64 tiles, i64 tile_size

INLINE i64 thread_number() { return (i64)blockIdx.x * blockDim.x + threadIdx.x; }

INLINE double lowest_tied(double best) { return best * (best > 0 ? 1 - TIE : 1 + TIE); }

INLINE i64 triangle(i64 pulls, i64 successes) { return pulls * (pulls + 1) / 2 + successes; }

INLINE double posterior_mean(IN(double) prior, i64 pulls, i64 successes) {
  return (prior[0] + successes) / (prior[0] + prior[1] + pulls);
}

// Where `axis` lies in the block that a pull of `arm` leads to.
INLINE int swapped(int axis, int arm, int twin) {
  return axis == arm ? twin : axis == twin ? arm : axis;
}

// The places that this thread block works on. Every block of states has as many tiles as the
// largest needs, so finding one takes a division; tiles past the end of their block are empty.
struct Tile {
  i64 block;
  int begin, end;
};

INLINE Tile own_tile(TILING, IN(i64) offsets) {
  const i64 block = first_block + blockIdx.x / (unsigned)tiles;
  const int begin = blockIdx.x % (unsigned)tiles * (int)tile_size;
  const int size = (int)(offsets[block + 1] - offsets[block]) - PADDING;
  return {block, begin, min(size, begin + (int)tile_size)};
}

// The mean of `mean_of` over the tried arms with the best rate of success.
template <class Mean>
INLINE double greedy_mean(const int* pulls, const int* successes, Mean mean_of) {
  double best = -1, sum = 0;
  int tied = 0;
  EACH(arm) {
    if (pulls[arm] == 0) continue;
    const double rate = (double)successes[arm] / pulls[arm];
    if (rate > best) best = rate, sum = 0, tied = 0;
    if (rate == best) sum += mean_of(arm), ++tied;
  }
  return sum / tied;
}

// Shortens each row to `lanes` partial sums. The order is fixed, so the rounding is repeatable.
KERNEL fold(IN(double) terms, i64 rows, i64 length, i64 lanes, OUT(double) sums) {
  const i64 own = thread_number();
  if (own >= rows * lanes) return;
  const double* row = terms + own / lanes * length;
  double sum = 0;
#pragma unroll 8
  for (i64 i = own % lanes; i < length; i += lanes) sum += row[i];
  sums[own] = sum;
}
