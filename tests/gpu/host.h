// Lets g++ compile the CUDA kernels, and runs a grid on one core in a scrambled order.

#include <math.h>
#include <stdlib.h>
#include <ucontext.h>

#define __global__
#define __device__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(threads)
#define __shared__ static  // one thread block runs at a time

static struct { unsigned x; } threadIdx, blockIdx, blockDim, gridDim;

static int min(int a, int b) { return a < b ? a : b; }
static int max(int a, int b) { return a > b ? a : b; }
static int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
static int __ffsll(long long x) { return __builtin_ffsll(x); }
static unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return (unsigned __int128)a * b >> 64;
}
static long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
static double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
template <class T> T atomicExch(T* at, T x) { T old = *at; *at = x; return old; }
template <class T> T atomicAdd(T* at, T x) { return atomicExch(at, *at + x); }
template <class T> T atomicMax(T* at, T x) { return atomicExch(at, *at > x ? *at : x); }

namespace host {

// Where a kernel has barriers, each of a block's threads is a fibre that runs up to the next one.
constexpr int MOST_THREADS = 1024, STACK = 1 << 14;
static void *scheduler[5], *fibres[MOST_THREADS][5];
static char stacks[MOST_THREADS][STACK];
static void (*body)();
static void** arguments;
static unsigned waiting;

static unsigned scrambled(unsigned i, unsigned size, unsigned turn) {
  return (i * 2147483659ull + 7 * turn + 3) % size;  // a prime above every grid's size
}

// swapcontext would make two system calls for each thread and barrier.
#define SWITCHES __attribute__((noipa, no_sanitize_address)) static void
SWITCHES jump(void** to) { __builtin_longjmp(to, 1); }
SWITCHES switch_over(void** from, void** to) {
  if (!__builtin_setjmp(from)) jump(to);
}
static void pause() { switch_over(fibres[threadIdx.x], scheduler); }

SWITCHES start_fibre() {
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack.ss_sp = stacks[threadIdx.x], context.uc_stack.ss_size = STACK;
  makecontext(&context, [] { for (;;) pause(), body(); }, 0);
  if (!__builtin_setjmp(scheduler)) setcontext(&context);
}

static bool run_with_barriers() {
  for (unsigned turn = 0;; ++turn) {
    waiting = 0;
    for (unsigned i = 0; i < blockDim.x; ++i) {
      threadIdx.x = scrambled(i, blockDim.x, turn);
      if (!fibres[threadIdx.x][1]) start_fibre();
      switch_over(scheduler, fibres[threadIdx.x]);
    }
    if (waiting < blockDim.x) return waiting == 0;
  }
}

// False if some threads of a block ended while others waited at a barrier.
static bool run(unsigned grid, unsigned block, bool barriers) {
  gridDim.x = grid, blockDim.x = block;
  for (unsigned b = 0; b < grid; ++b) {
    blockIdx.x = scrambled(b, grid, 0);
    if (barriers && !run_with_barriers()) return false;
    for (unsigned i = 0; i < block && !barriers; ++i) threadIdx.x = scrambled(i, block, b), body();
  }
  return true;
}

template <int... I> struct Places {};
template <class... Types, int... I>
void call(void (*kernel)(Types...), Places<I...>) { kernel(*static_cast<Types*>(arguments[I])...); }
template <class... Types>
void call(void (*kernel)(Types...)) { call(kernel, Places<__integer_pack(sizeof...(Types))...>()); }

// The compiler's own spelling of the parameters' types.
template <class... Types>
const char* describe(void (*)(Types...)) { return __PRETTY_FUNCTION__; }

}  // namespace host

static void __syncthreads() { ++host::waiting, host::pause(); }

#define EXPORT(kernel, barriers)                                                \
  extern "C" const char* describe_##kernel() { return host::describe(kernel); } \
  extern "C" bool launch_##kernel(unsigned grid, unsigned block, void** given) { \
    host::arguments = given, host::body = [] { host::call(kernel); };           \
    return host::run(grid, block, barriers);                                    \
  }
