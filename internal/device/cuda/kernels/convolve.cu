// A convolution and its epilogue. A block holds one tile of the input, with all
// its channels. A warp computes ROWS×8 cells of TILES×16 channels at a time, with
// the weights as the left factor and a row of cells as the right one, so that a
// row, once loaded, serves three taps.

constexpr int THREADS = 32 * ROW_WARPS * CHANNEL_WARPS;
constexpr int GROUPS = CELL_OUT / (16 * TILES);
constexpr int WORDS = words_per_lane(TILES);
typedef Tile<Input, CELL_IN, ROWS * ROW_WARPS, HALO> Patch;
typedef Vector<unsigned, WORDS> Words;
typedef float Sums[ROWS][TILES][4];

// accumulate keeps AHEAD tiles of weights on their way from memory.
__device__ __forceinline__ void accumulate(Sums& sums, const char* cells, const uint4* weights) {
  constexpr int CHUNKS = CELL_IN / 16, PER_CHUNK = SIDE * SIDE * TILES, UNROLLED = SIDE == 3 ? 1 : 4;
  uint4 ring[AHEAD];
  UNROLL for (int i = 0; i < AHEAD; i++) ring[i] = __ldg(weights + 32 * i);
#pragma unroll UNROLLED
  for (int chunk = 0; chunk < CHUNKS; chunk++, weights += 32 * PER_CHUNK, cells += 32) {
    UNROLL for (int b = 0; b < SIDE; b++) {
      uint4 pairs[ROWS / 2 + HALO];
      UNROLL for (int r = 0; r < ROWS / 2 + HALO; r++) pairs[r] = load_matrices<false>(cells + 2 * r * Patch::ROW + b * Patch::CELL);
      UNROLL for (int a = 0; a < SIDE; a++)
        UNROLL for (int m = 0; m < TILES; m++) {
          int i = (b * SIDE + a) * TILES + m;
          UNROLL for (int r = 0; r < ROWS; r++) {
            uint4 pair = pairs[(r + a) / 2];
            bool lower = (r + a) % 2;
            multiply_add(sums[r][m], ring[i % AHEAD], lower ? pair.z : pair.x, lower ? pair.w : pair.y);
          }
          if (i + AHEAD < PER_CHUNK || chunk + 1 < CHUNKS) ring[i % AHEAD] = __ldg(weights + 32 * (i + AHEAD));
        }
    }
  }
}

// Share is a lane's part of the output: two cells in each row.
struct Share {
  int rows[ROWS];
  unsigned x, width, channel;

  __device__ __forceinline__ Share(const Stack& stack, unsigned top, unsigned x, unsigned channel)
      : x(x), width(stack.width), channel(channel) {
    UNROLL for (int r = 0; r < ROWS; r++) rows[r] = stack.row(top + r);
  }

  // each calls visit(offset, present, r, m, j) for the Words that sums[r][m+w][j]
  // and sums[r][m+w][j+2] make. The offset is safe to read even if !present.
  template <class Visit>
  __device__ __forceinline__ void each(Visit visit) const {
    UNROLL for (int r = 0; r < ROWS; r++)
      UNROLL for (int j = 0; j < 2; j++)
        UNROLL for (int m = 0; m < TILES; m += WORDS)
          visit(Output::cell(max(rows[r], 0), min(x + j, width - 1), width) + Output::within(channel + 16 * m, width),
                rows[r] >= 0 && x + j < width, r, m, j);
  }

  // merge sets each sum to f(sum, its number in map).
  template <class F>
  __device__ __forceinline__ void merge(Sums& sums, const float16* map, F f) const {
    each([&](uint64 offset, bool, int r, int m, int j) {
      Words words = *(const Words*)(map + offset);
      UNROLL for (int w = 0; w < WORDS; w++) {
        float2 pair = from_word(words.at[w]);
        sums[r][m + w][j] = f(sums[r][m + w][j], pair.x);
        sums[r][m + w][j + 2] = f(sums[r][m + w][j + 2], pair.y);
      }
    });
  }
};

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS)
convolve(float16* __restrict__ dst, const float16* __restrict__ x, const uint4* __restrict__ packed, Stack stack,
         const float* __restrict__ bias, int rectify, const float16* __restrict__ residual,
         const float16* __restrict__ gate) {
  unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  unsigned top = blockIdx.x / stack.across * (ROWS * ROW_WARPS), left = blockIdx.x % stack.across * TILE_WIDTH;
  Patch::fetch<THREADS>(shared_memory(), x, stack, top, left, 0);

  unsigned first_row = warp % ROW_WARPS * ROWS;
  const char* cells = shared_memory() + (first_row + lane / 16) * Patch::ROW + lane % 8 * Patch::CELL + lane / 8 % 2 * 16;
#pragma unroll 1
  for (unsigned first_group = 0; first_group < GROUPS; first_group += CHANNEL_WARPS) {
    unsigned group = first_group + warp / ROW_WARPS, channel = group * 16 * TILES + lane / 4 * 2 * WORDS;
    Sums sums;
    UNROLL for (int m = 0; m < TILES; m++)
      UNROLL for (int i = 0; i < 4; i++) {
        float start = bias ? bias[(channel + m / WORDS * 16 * WORDS + m % WORDS * 2 + i / 2) % OUT] : 0.f;
        UNROLL for (int r = 0; r < ROWS; r++) sums[r][m][i] = start;
      }
    auto locate = [&] { return Share(stack, top + first_row, left + lane % 4 * 2, channel); };
    auto plus = [](float sum, float other) { return sum + other; };
    // Where the order allows it, the residual comes first, and arrives along with the input.
    if (residual && !rectify) locate().merge(sums, residual, plus);
    if (first_group == 0) await_copies(), __syncthreads();
    accumulate(sums, cells, packed + group * (SIDE * SIDE * CELL_IN * TILES * 2) + lane);

    Share share = locate();
    if (rectify)
      UNROLL for (int r = 0; r < ROWS; r++)
        UNROLL for (int m = 0; m < TILES; m++)
          UNROLL for (int i = 0; i < 4; i++) sums[r][m][i] = fmaxf(sums[r][m][i], 0.f);
    if (residual && rectify) share.merge(sums, residual, plus);
    if (gate) share.merge(sums, gate, [](float sum, float other) { return other > 0.f ? sum : 0.f; });
    share.each([&](uint64 offset, bool present, int r, int m, int j) {
      Words words;
      UNROLL for (int w = 0; w < WORDS; w++) words.at[w] = to_word(sums[r][m + w][j], sums[r][m + w][j + 2]);
      if (present) *(Words*)(dst + offset) = words;
    });
  }
}
