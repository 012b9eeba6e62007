// The first and last steps of a filter. A line is two rows of an image, as its
// real and imaginary parts. Its spectrum splits into the half spectra of the two
// rows: spectra[line][column] holds both, doubled. partners[column] gives the
// positions of that column's frequency and of its negative.

constexpr unsigned COLUMNS = LENGTH / 2 + 1;

struct RowPair {
  uint64 upper;  // the index of its first pixel
  bool has_upper, has_lower;

  __device__ __forceinline__ RowPair(unsigned line, unsigned lines, unsigned height) {
    has_upper = LINES == 1 || line < lines;
    if (!has_upper) line = 0;  // safe to read
    unsigned per_item = (height + 1) / 2, y = line % per_item * 2;
    upper = ((uint64)(line / per_item) * height + y) * USED;
    has_lower = has_upper && y + 1 < height;
  }

  // read gives the group's pixels in images, and zeros for the padding. A
  // missing lower row reads as the upper one.
  __device__ __forceinline__ void read(float2 (&v)[Group<0>::R], const Group<0>& g, const float* images) const {
    const float *first = images + upper + g.first, *second = first + (has_lower ? USED : 0);
    UNROLL for (int r = 0; r < Group<0>::R; r++)
      v[r] = in_image(g, r) ? make_float2(first[r * Group<0>::STRIDE], second[r * Group<0>::STRIDE]) : make_float2(0.f, 0.f);
  }

  __device__ __forceinline__ void multiply(Group<0>& g, const float* images) const {
    float2 factors[Group<0>::R];
    read(factors, g, images);
    UNROLL for (int r = 0; r < Group<0>::R; r++) g.v[r].x *= factors[r].x, g.v[r].y *= factors[r].y;
  }
};

// each_column calls visit(index in spectra, number at the frequency, number at its negative).
template <class Visit>
__device__ __forceinline__ void each_column(const uint2* partners, Visit visit) {
  UNROLL for (unsigned first = 0; first < COLUMNS; first += THREADS) {
    unsigned column = first + threadIdx.x;
    if (first + THREADS > COLUMNS && column >= COLUMNS) break;
    uint2 at = __ldg(partners + column);
    UNROLL for (unsigned line = 0; line < LINES; line++)
      visit((uint64)(blockIdx.x * LINES + line) * SPECTRUM_PITCH + column, element(line, at.x), element(line, at.y));
  }
}

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS)
transform_rows(float4* spectra, const float* src, const float* scale, const float4* twiddles, const uint2* partners,
               unsigned lines, unsigned height) {
  each_group<0>([&](Group<0>& g) {
    RowPair rows(blockIdx.x * LINES + g.line, lines, height);
    rows.read(g.v, g, src);
    if (scale) rows.multiply(g, scale);
    if (!rows.has_lower)
      UNROLL for (int r = 0; r < Group<0>::R; r++) g.v[r].y = 0.f;
    g.forward(twiddles), g.store();
  });
  forward_passes<1, PASSES>(twiddles);
  each_column(partners, [&](uint64 i, float2 plus, float2 minus) {
    spectra[i] = make_float4(plus.x + minus.x, plus.y - minus.y, plus.y + minus.y, minus.x - plus.x);
  });
}

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS)
restore_rows(float* dst, const float4* spectra, const float* scale, const float* add, const float4* twiddles,
             const uint2* partners, unsigned lines, unsigned height) {
  each_column(partners, [&](uint64 i, float2& plus, float2& minus) {
    float4 both = __ldg(spectra + i);
    plus = make_float2(both.x - both.w, both.y + both.z);
    minus = make_float2(both.x + both.w, both.z - both.y);
  });
  inverse_passes<1, PASSES>(twiddles);
  each_group<0>([&](Group<0>& g) {
    RowPair rows(blockIdx.x * LINES + g.line, lines, height);
    float2 terms[Group<0>::R] = {};
    if (add) rows.read(terms, g, add);
    g.load(), g.inverse(twiddles);
    if (scale) rows.multiply(g, scale);
    float* first = dst + rows.upper + g.first;
    if (rows.has_upper)
      UNROLL for (int r = 0; r < Group<0>::R; r++)
        if (in_image(g, r)) first[r * Group<0>::STRIDE] = g.v[r].x + terms[r].x;
    if (rows.has_lower)
      UNROLL for (int r = 0; r < Group<0>::R; r++)
        if (in_image(g, r)) first[r * Group<0>::STRIDE + USED] = g.v[r].y + terms[r].y;
  });
}
