// CUDA's built-ins and kernels/instructions.cuh, for the host's C++ compiler.
// The threads of a block are coroutines, and blocks run one after another.
#include <immintrin.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <utility>

#define __device__
#define __global__
#define __forceinline__ inline
#define __shared__ static
#define __launch_bounds__(...)

struct alignas(8) float2 { float x, y; };
struct alignas(16) float4 { float x, y, z, w; };
struct alignas(8) uint2 { unsigned x, y; };
struct alignas(16) uint4 { unsigned x, y, z, w; };
static struct { unsigned x; } threadIdx, blockIdx, blockDim, gridDim;

inline float2 make_float2(float x, float y) { return {x, y}; }
inline float4 make_float4(float x, float y, float z, float w) { return {x, y, z, w}; }
inline uint2 make_uint2(unsigned x, unsigned y) { return {x, y}; }
inline uint4 make_uint4(unsigned x, unsigned y, unsigned z, unsigned w) { return {x, y, z, w}; }
template <class T> T min(T a, T b) { return a < b ? a : b; }
template <class T> T max(T a, T b) { return a < b ? b : a; }
template <class T> T __ldg(const T* p) { return *p; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return (unsigned __int128)a * b >> 64; }
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline float __fdividef(float a, float b) { return a / b; }
inline void sincospif(float x, float* sine, float* cosine) { *sine = sin(M_PI * x), *cosine = cos(M_PI * x); }
#define __logf logf
#define __expf expf

namespace emulator {
constexpr int MAX_THREADS = 1024, STACK = 1 << 16, MAX_COPIES = 256;
struct Copy { char* to; const void* from; };
static struct Thread {
  void* stack;
  bool done;
  int exchanges, copies;
  Copy pending[MAX_COPIES];
} threads[MAX_THREADS];
static struct Barrier { unsigned waiting, round; } block, warps[MAX_THREADS / 32];
alignas(16) static char stacks[MAX_THREADS][STACK], mail[2][MAX_THREADS][64];
static char *shared, *shared_end;
static void *scheduler, (*body)(void**), **arguments;
static unsigned running, stalls;

inline void require(bool ok, const char* what) {
  if (!ok) fprintf(stderr, "emulator: %s in block %u, thread %u\n", what, blockIdx.x, threadIdx.x), abort();
}

__attribute__((naked, noipa)) static void swap(void** from, void* to) {
  asm("push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15; mov %rsp, (%rdi); mov %rsi, %rsp;"
      "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret");
}

inline void arrive(Barrier& b, unsigned count) {
  unsigned round = b.round;
  if (++b.waiting == count) b.waiting = 0, b.round++;
  stalls = 0;
  while (b.round == round) swap(&threads[threadIdx.x].stack, scheduler);
}

// exchange gives every lane of a warp the values of all.
template <class T>
auto exchange(T value) {
  auto& boxes = mail[threads[threadIdx.x].exchanges++ % 2];
  *(T*)boxes[threadIdx.x] = value;
  arrive(warps[threadIdx.x / 32], 32);
  return [first = boxes + threadIdx.x / 32 * 32](int lane) -> const T& { return *(T*)first[lane]; };
}

static void enter() {
  body(arguments);
  threads[threadIdx.x].done = true, running--, stalls = 0;
  swap(&threads[threadIdx.x].stack, scheduler);
}

// Each warp runs as far as it can before the next starts, which exposes a missing barrier.
static void run_block() {
  memset(shared, 0xff, shared_end - shared);
  running = blockDim.x;
  for (unsigned t = 0; t < blockDim.x; t++) {
    void** top = (void**)(stacks[t] + STACK - t % 64 * 64) - 2;
    *top = (void*)enter;
    threads[t].stack = top - 6, threads[t].done = false, threads[t].exchanges = threads[t].copies = 0;
  }
  while (running > 0) {
    require(stalls++ < 2, "deadlock");
    for (unsigned warp = 0; warp < blockDim.x / 32; warp++)
      for (unsigned round = ~warps[warp].round; round != warps[warp].round;) {
        round = warps[warp].round;
        for (threadIdx.x = 32 * warp; threadIdx.x < 32 * warp + 32; threadIdx.x++)
          if (!threads[threadIdx.x].done) swap(&scheduler, threads[threadIdx.x].stack);
      }
  }
}

template <class... A, size_t... I>
void call(void (*kernel)(A...), void** values, std::index_sequence<I...>) { kernel(*(A*)values[I]...); }

// Entry<kernel>::launch and sizes are what driver.cpp calls.
template <auto Kernel> struct Entry;
template <class... A, void (*Kernel)(A...)>
struct Entry<Kernel> {
  static constexpr size_t sizes[] = {sizeof(A)..., 0};
  static void launch(unsigned blocks, unsigned count, char* memory, unsigned bytes, void** values) {
    body = [](void** v) { call(Kernel, v, std::index_sequence_for<A...>()); };
    arguments = values, gridDim.x = blocks, blockDim.x = count, shared = memory, shared_end = memory + bytes;
    for (blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++) run_block();
  }
};
#define EXPORT(name) \
  extern "C" { const void* entry_##name[] = {(void*)emulator::Entry<name>::launch, emulator::Entry<name>::sizes}; }

inline void require_shared(const char* p) { require(p >= shared && p + 16 <= shared_end && (size_t)p % 16 == 0, "bad shared address"); }
}  // namespace emulator

inline void __syncthreads() { emulator::arrive(emulator::block, blockDim.x); }
inline double __shfl_down_sync(unsigned, double value, int distance) {
  unsigned lane = threadIdx.x % 32;
  return emulator::exchange(value)(lane + distance < 32 ? lane + distance : lane);
}

inline char* shared_memory() { return emulator::shared; }
inline unsigned to_word(float first, float second) {
  auto half = [](float v) -> unsigned { return _cvtss_sh(v > 65504 ? 65504 : v < -65504 ? -65504 : v, 0); };
  return half(first) | half(second) << 16;
}
inline float2 from_word(unsigned word) { return {_cvtsh_ss(word), _cvtsh_ss(word >> 16)}; }

// Until a copy is awaited, its target holds NaNs.
inline void copy_async(char* shared, const void* global, bool present) {
  auto& thread = emulator::threads[threadIdx.x];
  emulator::require_shared(shared);
  emulator::require((size_t)global % 16 == 0 && thread.copies < emulator::MAX_COPIES, "bad copy");
  memset(shared, 0xff, 16);
  thread.pending[thread.copies++] = {shared, present ? global : nullptr};
}
inline void await_copies() {
  for (auto& thread = emulator::threads[threadIdx.x]; thread.copies > 0;) {
    auto copy = thread.pending[--thread.copies];
    copy.from ? memcpy(copy.to, copy.from, 16) : memset(copy.to, 0, 16);
  }
}

template <bool Transposed>
__attribute__((noinline)) uint4 load_matrices(const char* row) {
  emulator::require_shared(row);
  struct Row { unsigned short at[8]; } mine;
  memcpy(&mine, row, 16);
  auto rows = emulator::exchange(mine);
  int g = threadIdx.x % 32 / 4, t = threadIdx.x % 4;
  auto word = [&](int m) -> unsigned {
    return Transposed ? rows(8 * m + 2 * t).at[g] | rows(8 * m + 2 * t + 1).at[g] << 16
                      : rows(8 * m + g).at[2 * t] | rows(8 * m + g).at[2 * t + 1] << 16;
  };
  return {word(0), word(1), word(2), word(3)};
}

__attribute__((noinline)) inline void multiply_add(float (&c)[4], uint4 a, unsigned b0, unsigned b1) {
  struct Factors { __m128 rows[2], column; };  // at k = 2t, 2t+1, 2t+8 and 2t+9
  auto widen = [](unsigned low, unsigned high) { return _mm_cvtph_ps(_mm_set_epi32(0, 0, high, low)); };
  auto lanes = emulator::exchange(Factors{{widen(a.x, a.z), widen(a.y, a.w)}, widen(b0, b1)});
  int g = threadIdx.x % 32 / 4, t = threadIdx.x % 4;
  for (int i = 0; i < 4; i++) {
    __m128 sum = {};
    for (int k = 0; k < 4; k++) sum += lanes(4 * g + k).rows[i / 2] * lanes(4 * (2 * t + i % 2) + k).column;
    c[i] += sum[0] + sum[1] + sum[2] + sum[3];
  }
}
