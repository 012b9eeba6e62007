// The network's first and last steps, between images and feature maps. The
// formulas are those of device.Layers.

// mirror reflects about the image's edge, which makes one 5-tap filter equal to
// two 3-tap filters that each repeat their edge pixels.
__device__ __forceinline__ int mirror(int i, int n) { return i < 0 ? -1 - i : i >= n ? 2 * n - 1 - i : i; }

__device__ __forceinline__ float smooth(float a, float b, float c) { return 0.25f * (a + c) + 0.5f * b; }

// rough_asinh is good to float16's precision.
__device__ __forceinline__ float rough_asinh(float x) {
  float size = fabsf(x), square = x * x + 1.f;
  return size < 0.02f ? x : copysignf(__logf(size + (size < 1e9f ? square * rsqrtf(square) : size)), x);
}

// features takes one thread for each cell.
extern "C" __global__ void features(uint4* __restrict__ dst, const float* __restrict__ z, int height, int width, unsigned cells) {
  unsigned cell = thread_index();
  if (cell >= cells) return;
  unsigned row = cell / (width / 2);
  int x = cell % (width / 2) * 2, y = row % (height / 2) * 2;
  z += (uint64)(row / (height / 2)) * height * width;

  float plain[2][6], once[2][6], twice[2][6];  // [column][row], smoothed along x
  UNROLL for (int r = 0; r < 6; r++) {
    const float* line = z + (uint64)mirror(y + r - 2, height) * width;
    float v[6], g[4];
    UNROLL for (int c = 0; c < 6; c++) v[c] = line[mirror(x + c - 2, width)];
    UNROLL for (int c = 0; c < 4; c++) g[c] = smooth(v[c], v[c + 1], v[c + 2]);
    UNROLL for (int c = 0; c < 2; c++)
      plain[c][r] = v[c + 2], once[c][r] = g[c + 1], twice[c][r] = smooth(g[c], g[c + 1], g[c + 2]);
  }
  UNROLL for (int r = 0; r < 2; r++) {
    unsigned words[4];
    UNROLL for (int c = 0; c < 2; c++) {
      const float *o = once[c] + r, *t = twice[c] + r;
      float v = plain[c][r + 2], g = smooth(o[1], o[2], o[3]);
      float gg = smooth(smooth(t[0], t[1], t[2]), smooth(t[1], t[2], t[3]), smooth(t[2], t[3], t[4]));
      words[2 * c] = to_word(rough_asinh(v), rough_asinh(v - g));
      words[2 * c + 1] = to_word(rough_asinh(v - 2.f * g + gg), rough_asinh(3.f * gg));
    }
    dst[2 * (uint64)cell + r] = make_uint4(words[0], words[1], words[2], words[3]);
  }
}

__device__ __forceinline__ float sigmoid(float x) { return __fdividef(1.f, 1.f + __expf(fminf(-x, 80.f))); }

// Pixel is the estimate that one pixel's (g, r, q, v) give.
struct Pixel {
  float open, shut;  // γ and 1−γ
  float bright, faint, q, mean, variance;

  __device__ __forceinline__ Pixel(uint2 raw, float z) {
    float2 gr = from_word(raw.x), qv = from_word(raw.y);
    float logit = gr.x + __logf(1.f + z * z / 64.f);
    open = sigmoid(logit), shut = sigmoid(-logit), q = qv.x - 2.f;
    bright = z + gr.y, faint = fmaxf(q, 0.f) + log1pf(__expf(-fabsf(q)));
    // The first form keeps every digit of a bright pixel.
    mean = logit > 0.f ? bright + shut * (faint - bright) : open * bright + shut * faint;
    variance = 4.f * sigmoid(qv.y - 4.f);
  }
};

// pixel_of maps the index of a pixel's four numbers in a feature map to its index in the images.
__device__ __forceinline__ uint64 pixel_of(uint64 i, unsigned width) {
  unsigned cell = i / 4, corner = i % 4;
  return (uint64)(cell / (width / 2) * 2 + corner / 2) * width + cell % (width / 2) * 2 + corner % 2;
}

// stack takes one thread for each pixel.
extern "C" __global__ void stack(uint2* __restrict__ dst, const float* a, const float* b, const float* c, const float* d,
                                 unsigned width, uint64 pixels) {
  uint64 i = thread_index();
  if (i >= pixels) return;
  uint64 at = pixel_of(i, width);
  dst[i] = make_uint2(to_word(rough_asinh(a[at]), rough_asinh(b[at])), to_word(rough_asinh(c[at]), rough_asinh(d[at])));
}

// estimate takes one thread for two pixels.
extern "C" __global__ void estimate(float* __restrict__ mean, float* __restrict__ deviation, const uint4* __restrict__ raw,
                                    const float* __restrict__ z, unsigned width, uint64 pairs) {
  uint64 i = thread_index();
  if (i >= pairs) return;
  uint64 at = pixel_of(2 * i, width);
  uint4 words = raw[i];
  Pixel left(make_uint2(words.x, words.y), z[at]), right(make_uint2(words.z, words.w), z[at + 1]);
  mean[at] = left.mean, mean[at + 1] = right.mean;
  if (deviation) deviation[at] = sqrtf(left.variance), deviation[at + 1] = sqrtf(right.variance);
}

extern "C" __global__ void loss(float* sums, double* partials, uint2* __restrict__ d_raw, const uint2* __restrict__ raw,
                                const float* __restrict__ z, const float* __restrict__ clean,
                                const float* __restrict__ weight, unsigned width, uint64 length, unsigned chunks) {
  uint64 start = blockIdx.x / chunks * length;
  double sum = 0;
#pragma unroll 2
  for (uint64 i = start + blockIdx.x % chunks * 256 + threadIdx.x; i < start + length; i += 256 * chunks) {
    uint64 at = pixel_of(i, width);
    Pixel p(raw[i], z[at]);
    float w = weight ? weight[at] : 1.f, e = p.mean - clean[at];
    float slope = w * (fabsf(e) > 4.f ? copysignf(8.f, e) : 2.f * e);
    sum += w * (fabsf(e) > 4.f ? 8.f * fabsf(e) - 16.f : e * e);
    d_raw[i] = make_uint2(to_word(slope * p.open * p.shut * (p.bright - p.faint), slope * p.open),
                          to_word(slope * p.shut * sigmoid(p.q), w * (p.variance - fminf(e * e, 4.f)) / 4.f));
  }
  finish_sum(sums, partials, chunks, sum);
}

template <int N>
__device__ __forceinline__ void add_words(float16* dst, const float16* a, const float16* b) {
  Vector<unsigned, N> x = *(const Vector<unsigned, N>*)a, y = *(const Vector<unsigned, N>*)b;
  UNROLL for (int w = 0; w < N; w++) {
    float2 p = from_word(x.at[w]), q = from_word(y.at[w]);
    x.at[w] = to_word(p.x + q.x, p.y + q.y);
  }
  *(Vector<unsigned, N>*)dst = x;
}

// add takes one thread for eight numbers.
extern "C" __global__ void add(float16* dst, const float16* a, const float16* b, uint64 count, int aligned) {
  uint64 i = 8 * thread_index();
  if (aligned && i + 8 <= count) return add_words<4>(dst + i, a + i, b + i);
  for (uint64 end = min(i + 8, count); i < end; i++) dst[i] = to_word(from_word(a[i]).x + from_word(b[i]).x, 0.f);
}
