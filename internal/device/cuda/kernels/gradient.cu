// The gradient of a layer's weights and bias, summed over cells. A warp owns one
// column of taps for IN_TILES×16 inputs and OUT_TILES×16 outputs. The blocks that
// own the same weights share out the tiles of cells, and each writes a partial
// sum, [SIDE][SIDE][CELL_IN][CELL_OUT] and then [CELL_OUT], for sum_gradients.

constexpr int THREADS = 32 * SIDE * IN_WARPS * OUT_WARPS;
constexpr int BLOCK_IN = 16 * IN_TILES * IN_WARPS, BLOCK_OUT = 16 * OUT_TILES * OUT_WARPS;
constexpr int OUT_PARTS = CELL_OUT / BLOCK_OUT, PARTS = CELL_IN / BLOCK_IN * OUT_PARTS;
constexpr int WEIGHTS = SIDE * SIDE * CELL_IN * CELL_OUT;
typedef Tile<Input, BLOCK_IN, ROWS, HALO> Inputs;
typedef Tile<Output, BLOCK_OUT, ROWS, 0> Outputs;
constexpr int STAGE = Inputs::BYTES + Outputs::BYTES;  // one is read while the other fills

__device__ __forceinline__ void multiply_row(float (&sums)[2 * OUT_TILES][4], uint4 left, const uint4 (&right)[OUT_TILES]) {
  UNROLL for (int n = 0; n < OUT_TILES; n++) {
    multiply_add(sums[2 * n], left, right[n].x, right[n].y);
    multiply_add(sums[2 * n + 1], left, right[n].z, right[n].w);
  }
}

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS)
weight_gradient(float* __restrict__ partials, const float16* __restrict__ x, const float16* __restrict__ dy,
                Stack stack, unsigned tiles) {
  unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  unsigned part = blockIdx.x % PARTS, split = blockIdx.x / PARTS, splits = gridDim.x / PARTS;
  unsigned block_in = part / OUT_PARTS * BLOCK_IN, block_out = part % OUT_PARTS * BLOCK_OUT;
  unsigned b = warp % SIDE;
  unsigned warp_in = warp / SIDE % IN_WARPS * 16 * IN_TILES, warp_out = warp / (SIDE * IN_WARPS) * 16 * OUT_TILES;
  bool owns_bias = b == 0 && block_in + warp_in == 0;

  auto fetch = [&](unsigned tile, unsigned stage) {
    unsigned top = tile / stack.across * ROWS, left = tile % stack.across * TILE_WIDTH;
    Inputs::fetch<THREADS>(shared_memory() + stage, x, stack, top, left, block_in);
    Outputs::fetch<THREADS>(shared_memory() + stage + Inputs::BYTES, dy, stack, top, left, block_out);
  };
  const char* inputs = shared_memory() + lane / 16 * Inputs::ROW + (lane % 8 + b) * Inputs::CELL +
                       2 * warp_in + lane / 8 % 2 * 16;
  const char* outputs = shared_memory() + Inputs::BYTES + lane % 16 * Outputs::CELL + 2 * warp_out + lane / 16 * 16;

  float sums[SIDE][IN_TILES][2 * OUT_TILES][4] = {}, bias[2 * OUT_TILES][4] = {};
  fetch(split, 0);
  for (unsigned tile = split, stage = 0; tile < tiles; tile += splits, stage = STAGE - stage) {
    await_copies();
    __syncthreads();
    if (tile + splits < tiles) fetch(tile + splits, STAGE - stage);
    uint4 left[IN_TILES];
    UNROLL for (int r = 0; r < ROWS; r += 2) {
      uint4 right[OUT_TILES];
      UNROLL for (int n = 0; n < OUT_TILES; n++) right[n] = load_matrices<true>(outputs + stage + r * Outputs::ROW + 32 * n);
      UNROLL for (int a = 0; a < SIDE; a++)
        UNROLL for (int m = 0; m < IN_TILES; m++) {
          bool loaded = SIDE == 3 && a == 0 && r > 0;  // as the last tap of the rows above
          if (!loaded) left[m] = load_matrices<true>(inputs + stage + (r + a) * Inputs::ROW + 32 * m);
          multiply_row(sums[a][m], left[m], right);
        }
      constexpr unsigned ONES = 0x3c003c00;
      if (owns_bias) multiply_row(bias, make_uint4(ONES, ONES, ONES, ONES), right);
    }
  }

  float* partial = partials + split * (WEIGHTS + CELL_OUT) + block_out + warp_out + lane % 4 * 2;
  UNROLL for (int n = 0; n < 2 * OUT_TILES; n++) {
    UNROLL for (int a = 0; a < SIDE; a++)
      UNROLL for (int m = 0; m < IN_TILES; m++)
        UNROLL for (int i = 0; i < 4; i += 2) {
          unsigned input = block_in + warp_in + 16 * m + lane / 4 + 4 * i;
          *(float2*)(partial + ((a * SIDE + b) * CELL_IN + input) * CELL_OUT + 8 * n) =
              make_float2(sums[a][m][n][i], sums[a][m][n][i + 1]);
        }
    if (owns_bias && lane < 4) *(float2*)(partial + WEIGHTS + 8 * n) = make_float2(bias[n][0], bias[n][1]);
  }
}
