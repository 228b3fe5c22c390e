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
#define TILING i64 first_block, i64 tiles, i64 tile_size

INLINE i64 thread_number() { return (i64)blockIdx.x * blockDim.x + threadIdx.x; }

INLINE double lowest_tied(double best) { return best * (best > 0 ? 1 - TIE : 1 + TIE); }

INLINE i64 triangle(i64 pulls, i64 successes) { return pulls * (pulls + 1) / 2 + successes; }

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

INLINE Tile own_tile(TILING, IN(i64) offsets, unsigned number) {
  const i64 block = first_block + number / (unsigned)tiles;
  const int begin = number % (unsigned)tiles * (int)tile_size;
  const int size = (int)(offsets[block + 1] - offsets[block]) - PADDING;
  return {block, begin, min(size, begin + (int)tile_size)};
}

INLINE void successes_at(int place, IN(int) counts, IN(i64) strides, int (&successes)[ARMS]) {
  EACH(arm) successes[arm] = place / (unsigned)strides[arm] % (counts[arm] + 1u);
}

// Where a pull leads in the next stage if it fails, and how much further on if it succeeds.
struct Move {
  i64 lost, to_won;

  INLINE Move(STEP, i64 block, int arm, const int (&successes)[ARMS]) {
    const i64 successor = successors[block * ARMS + arm], *moves = next_strides + successor * ARMS;
    const int twin = twins[block * ARMS + arm];
    lost = next_offsets[successor], to_won = moves[twin];
    EACH(axis) lost += successes[axis] * moves[swapped(axis, arm, twin)];
  }
};
#define STEP_ARGUMENTS counts, strides, offsets, twins, successors, next_strides, next_offsets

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
