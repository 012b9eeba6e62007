// Fourier transforms of LINES lines of LENGTH numbers, in place in shared memory.
// Pass p splits each span by RADICES[p], so the forward transform leaves its
// result in digit-reversed order, and the inverse takes it so. Neither scales.

__device__ __forceinline__ float2 operator+(float2 a, float2 b) { return make_float2(a.x + b.x, a.y + b.y); }
__device__ __forceinline__ float2 operator-(float2 a, float2 b) { return make_float2(a.x - b.x, a.y - b.y); }
__device__ __forceinline__ float2 operator*(float s, float2 a) { return make_float2(s * a.x, s * a.y); }
__device__ __forceinline__ float2 operator*(float2 a, float2 b) {
  return make_float2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}
__device__ __forceinline__ float2 times_minus_i(float2 a) { return make_float2(a.y, -a.x); }

// exchange swaps real and imaginary parts. Done before and after, it turns a
// forward transform into the inverse.
__device__ __forceinline__ float2 exchange(float2 a) { return make_float2(a.y, a.x); }

// rotate multiplies by exp(−2πik/16), for a constant k below 12.
__device__ __forceinline__ float2 rotate(float2 a, int k) {
  constexpr float C = 0.92387953251128674f, S = 0.38268343236508977f, H = 0.70710678118654752f;
  if (k >= 4) a = times_minus_i(a);
  if (k >= 8) a = times_minus_i(a);
  return k % 4 == 0 ? a : a * (k % 4 == 1 ? make_float2(C, -S) : k % 4 == 2 ? make_float2(H, -H) : make_float2(S, -C));
}

// butterfly is the forward transform of R numbers in registers, in natural order.
template <int R>
__device__ __forceinline__ void butterfly(float2 (&v)[R]) {
  if constexpr (R == 2) {
    float2 difference = v[0] - v[1];
    v[0] = v[0] + v[1], v[1] = difference;
  } else if constexpr (R == 3) {
    float2 sum = v[1] + v[2], even = v[0] - 0.5f * sum, odd = 0.86602540378443865f * times_minus_i(v[1] - v[2]);
    v[0] = v[0] + sum, v[1] = even + odd, v[2] = even - odd;
  } else if constexpr (R == 4) {
    float2 a = v[0] + v[2], b = v[0] - v[2], c = v[1] + v[3], d = times_minus_i(v[1] - v[3]);
    v[0] = a + c, v[1] = b + d, v[2] = a - c, v[3] = b - d;
  } else if constexpr (R == 5) {
    constexpr float C1 = 0.30901699437494742f, C2 = -0.80901699437494742f;
    constexpr float S1 = 0.95105651629515357f, S2 = 0.58778525229247313f;
    float2 a = v[1] + v[4], b = v[2] + v[3], c = times_minus_i(v[1] - v[4]), d = times_minus_i(v[2] - v[3]);
    float2 even1 = v[0] + C1 * a + C2 * b, even2 = v[0] + C2 * a + C1 * b, odd1 = S1 * c + S2 * d, odd2 = S2 * c - S1 * d;
    v[0] = v[0] + a + b, v[1] = even1 + odd1, v[2] = even2 + odd2, v[3] = even2 - odd2, v[4] = even1 - odd1;
  } else if constexpr (R == 8 || R == 16) {
    constexpr int B = R / 4;
    float2 middle[4][B];
    UNROLL for (int n = 0; n < B; n++) {
      float2 four[4] = {v[n], v[n + B], v[n + 2 * B], v[n + 3 * B]};
      butterfly(four);
      UNROLL for (int k = 0; k < 4; k++) middle[k][n] = rotate(four[k], n * k * (16 / R));
    }
    UNROLL for (int k = 0; k < 4; k++) {
      butterfly(middle[k]);
      UNROLL for (int n = 0; n < B; n++) v[k + 4 * n] = middle[k][n];
    }
  } else {
    static_assert(R == 1, "no such radix");
  }
}

__device__ constexpr unsigned radix(int pass) {
  constexpr unsigned radices[] = {RADICES};
  return radices[pass];
}
__device__ constexpr unsigned span(int pass) { return pass == 0 ? LENGTH : span(pass - 1) / radix(pass - 1); }
__device__ constexpr unsigned first_twiddle(int pass) { return pass == 0 ? 0 : first_twiddle(pass - 1) + span(pass); }

// padded spreads strides of 2 to 16 over the banks.
__device__ constexpr unsigned padded(unsigned position) { return position + position / 16; }

__device__ __forceinline__ float2& element(unsigned line, unsigned position) {
  return ((float2*)shared_memory())[line * LINE_PITCH + padded(position)];
}

// Group is the numbers that one butterfly of a pass works on.
template <int Pass>
struct Group {
  static constexpr unsigned R = radix(Pass), STRIDE = span(Pass + 1), PER_LINE = LENGTH / R;
  unsigned line, index, first;
  float2 v[R];

  __device__ __forceinline__ unsigned position(int r) const { return first + r * STRIDE; }

  __device__ __forceinline__ float2& slot(int r) const {
    // Where the sum cannot carry out of its low four bits, the padding is a constant.
    constexpr bool CONSTANT = STRIDE % 16 == 0 || (16 % STRIDE == 0 && (R & (R - 1)) == 0);
    return CONSTANT ? (&element(line, first))[padded(r * STRIDE)] : element(line, position(r));
  }
  __device__ __forceinline__ void load() { UNROLL for (int r = 0; r < R; r++) v[r] = slot(r); }
  __device__ __forceinline__ void store() { UNROLL for (int r = 0; r < R; r++) slot(r) = v[r]; }

  // twiddle multiplies v[r] by wʳ; the table holds w and w⁴.
  __device__ __forceinline__ void twiddle(const float4* twiddles) {
    if constexpr (STRIDE > 1) {
      constexpr unsigned FIRST = first_twiddle(Pass);
      float4 entry = __ldg(twiddles + FIRST + index % STRIDE);
      float2 low[4], high[4];
      low[1] = make_float2(entry.x, entry.y), low[2] = low[1] * low[1], low[3] = low[2] * low[1];
      high[1] = make_float2(entry.z, entry.w), high[2] = high[1] * high[1], high[3] = high[2] * high[1];
      UNROLL for (int r = 1; r < R; r++) v[r] = v[r] * (r < 4 ? low[r % 4] : r % 4 == 0 ? high[r / 4] : high[r / 4] * low[r % 4]);
    }
  }
  __device__ __forceinline__ void forward(const float4* twiddles) {
    butterfly(v);
    twiddle(twiddles);
  }
  __device__ __forceinline__ void inverse(const float4* twiddles) {
    UNROLL for (int r = 0; r < R; r++) v[r] = exchange(v[r]);
    twiddle(twiddles);
    butterfly(v);
    UNROLL for (int r = 0; r < R; r++) v[r] = exchange(v[r]);
  }
};

// each_group shares a pass among the threads. With Across, neighbouring threads
// take neighbouring lines rather than neighbouring positions.
template <int Pass, bool Across = false, class Visit>
__device__ __forceinline__ void each_group(Visit visit) {
  typedef Group<Pass> G;
#pragma unroll 1
  for (unsigned i = threadIdx.x; i < LINES * G::PER_LINE; i += THREADS) {
    G g;
    g.line = Across ? i % LINES : i / G::PER_LINE, g.index = Across ? i / LINES : i % G::PER_LINE;
    g.first = g.index / G::STRIDE * (G::R * G::STRIDE) + g.index % G::STRIDE;
    visit(g);
  }
}

// forward_passes and inverse_passes run the passes [From, To), between barriers.
template <int From, int To>
__device__ __forceinline__ void forward_passes(const float4* twiddles) {
  __syncthreads();
  if constexpr (From < To) {
    each_group<From>([&](Group<From>& g) { g.load(), g.forward(twiddles), g.store(); });
    forward_passes<From + 1, To>(twiddles);
  }
}

template <int From, int To>
__device__ __forceinline__ void inverse_passes(const float4* twiddles) {
  __syncthreads();
  if constexpr (From < To) {
    each_group<To - 1>([&](Group<To - 1>& g) { g.load(), g.inverse(twiddles), g.store(); });
    inverse_passes<From, To - 1>(twiddles);
  }
}

// in_image tells whether number r of a first-pass group lies among the USED
// numbers that are not padding. For most r the compiler knows.
__device__ __forceinline__ bool in_image(const Group<0>& g, int r) {
  return (r + 1) * Group<0>::STRIDE <= USED || (r * Group<0>::STRIDE < USED && g.position(r) < USED);
}
