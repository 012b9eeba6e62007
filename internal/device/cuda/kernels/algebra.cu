// Arithmetic on batches of items. Each item has `chunks` blocks of 256 threads.

// block_sum returns, in thread 0, the sum of value over the block.
__device__ __forceinline__ double block_sum(double value) {
  __shared__ double warps[8];
  for (int distance = 16; distance > 0; distance /= 2) value += __shfl_down_sync(~0u, value, distance);
  if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = value;
  __syncthreads();
  if (threadIdx.x == 0)
    for (int w = 1; w < 8; w++) value += warps[w];
  return value;
}

// finish_sum gives the block's part of an item's sum to sum_chunks, or writes the
// result if there is no other part.
__device__ __forceinline__ void finish_sum(float* dst, double* partials, unsigned chunks, double value) {
  value = block_sum(value);
  if (threadIdx.x != 0) return;
  if (chunks == 1) dst[blockIdx.x] = value;
  else partials[blockIdx.x] = value;
}

// sum_chunks takes up to 256 chunks.
extern "C" __global__ void sum_chunks(float* dst, const double* partials, unsigned chunks) {
  finish_sum(dst, nullptr, 1, threadIdx.x < chunks ? partials[blockIdx.x * chunks + threadIdx.x] : 0.);
}

template <int N>
__device__ __forceinline__ double dot_share(const float* a, const float* b, uint64 length, unsigned chunks) {
  double sum = 0;
#pragma unroll 4
  for (uint64 i = N * (blockIdx.x % chunks * 256 + threadIdx.x); i < length; i += N * 256 * chunks) {
    Vector<float, N> x = *(const Vector<float, N>*)(a + i), y = *(const Vector<float, N>*)(b + i);
    float products = 0;
    UNROLL for (int j = 0; j < N; j++) products += x.at[j] * y.at[j];
    sum += products;
  }
  return sum;
}

extern "C" __global__ void dot(float* dst, double* partials, const float* a, const float* b,
                               uint64 length, unsigned chunks, int aligned) {
  uint64 start = blockIdx.x / chunks * length;
  finish_sum(dst, partials, chunks, aligned ? dot_share<4>(a + start, b + start, length, chunks)
                                            : dot_share<1>(a + start, b + start, length, chunks));
}

// Operand is a buffer whose item n starts at first + n·stride, or null for ones.
struct Operand {
  const float* first;
  uint64 stride;

  template <int N>
  __device__ __forceinline__ Vector<float, N> read(unsigned item, uint64 i) const {
    Vector<float, N> v;
    UNROLL for (int j = 0; j < N; j++) v.at[j] = 1.f;
    if (first) v = *(const Vector<float, N>*)(first + item * stride + i);
    return v;
  }
};

struct Terms {
  struct {
    Operand num, den, x, y;
  } term[4];
  float gain[4];
};

template <int N, int Count>
__device__ __forceinline__ void combine_terms(float* dst, const Terms& terms, uint64 length, unsigned chunks) {
  unsigned item = blockIdx.x / chunks;
  float factor[Count];
  UNROLL for (int t = 0; t < Count; t++) {
    float num = terms.term[t].num.read<1>(item, 0).at[0], den = terms.term[t].den.read<1>(item, 0).at[0];
    factor[t] = den == 0.f ? 0.f : terms.gain[t] * (num / den);
  }
  for (uint64 i = N * (blockIdx.x % chunks * 256 + threadIdx.x); i < length; i += N * 256 * chunks) {
    Vector<float, N> x[Count], y[Count], sum = {};
    UNROLL for (int t = 0; t < Count; t++) x[t] = terms.term[t].x.read<N>(item, i), y[t] = terms.term[t].y.read<N>(item, i);
    UNROLL for (int t = 0; t < Count; t++)
      UNROLL for (int j = 0; j < N; j++)
        if (factor[t] != 0.f) sum.at[j] += factor[t] * x[t].at[j] * y[t].at[j];
    *(Vector<float, N>*)(dst + item * length + i) = sum;
  }
}

// Fewer terms need fewer registers, so more threads wait for memory at once.
#define COMBINE(name, Count)                                                                             \
  extern "C" __global__ void name(float* dst, Terms terms, uint64 length, unsigned chunks, int aligned) { \
    if (aligned) combine_terms<4, Count>(dst, terms, length, chunks);                                    \
    else combine_terms<1, Count>(dst, terms, length, chunks);                                            \
  }
COMBINE(combine_two, 2)
COMBINE(combine_four, 4)

extern "C" __global__ void inverse_root(float* dst, const float* src, uint64 count) {
  uint64 i = thread_index();
  if (i < count) dst[i] = rsqrtf(src[i]);
}

extern "C" __global__ void paste(float* dst, const float* src, unsigned width, unsigned height, uint64 dst_stride,
                                 uint64 src_stride, int add, int mirror_x, int mirror_y) {
  uint64 x = thread_index() % width, y = thread_index() / width;
  if (y >= height) return;
  float value = src[(mirror_y ? height - 1 - y : y) * src_stride + (mirror_x ? width - 1 - x : x)];
  dst[y * dst_stride + x] = add ? dst[y * dst_stride + x] + value : value;
}

// noise follows device.NormalPair.
extern "C" __global__ void noise(float* dst, const unsigned* keys, uint64 length, unsigned chunks) {
  unsigned item = blockIdx.x / chunks;
  uint64 key = keys[2 * item] | (uint64)keys[2 * item + 1] << 32;
  dst += item * length;
  for (uint64 i = blockIdx.x % chunks * 256 + threadIdx.x; 2 * i < length; i += 256 * chunks) {
    uint64 bits = key + (i + 1) * 0x9e3779b97f4a7c15ull;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ull;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebull;
    bits ^= bits >> 31;
    constexpr float UNIT = 1.f / (1 << 24);
    float radius = sqrtf(-2.f * logf(((unsigned)(bits >> 40) + 1) * UNIT)), sine, cosine;
    sincospif(2.f * UNIT * ((unsigned)bits & 0xffffff), &sine, &cosine);
    dst[2 * i] = radius * cosine;
    if (2 * i + 1 < length) dst[2 * i + 1] = radius * sine;
  }
}
