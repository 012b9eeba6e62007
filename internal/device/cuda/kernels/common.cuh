// What all kernels share.

typedef unsigned short float16;
typedef unsigned long long uint64;

enum Stencil { Same, Down, Up };

#define UNROLL _Pragma("unroll")

// Vector is read and written with one instruction.
template <class T, int N>
struct alignas(N * sizeof(T)) Vector {
  T at[N];
};

__device__ __forceinline__ uint64 thread_index() { return (uint64)blockIdx.x * blockDim.x + threadIdx.x; }

// words_per_lane is how many words of adjacent channels a lane of convolve
// holds for each cell, when its warp has the given tiles of 16 channels.
__device__ constexpr int words_per_lane(int tiles) { return tiles % 4 == 0 ? 4 : tiles % 2 == 0 ? 2 : 1; }
