// A layer (STENCIL, IN, OUT) as a matrix product over cells. For Same a cell is
// a pixel. For Down and Up it is a pixel of the coarse map and the 2×2 pixels of
// the fine map under it, which makes them 1×1 convolutions.

constexpr int SIDE = STENCIL == Same ? 3 : 1;
constexpr int HALO = SIDE / 2;
constexpr int CELL_IN = STENCIL == Down ? 4 * IN : IN;
constexpr int CELL_OUT = STENCIL == Up ? 4 * OUT : OUT;
constexpr int TILE_WIDTH = 8;

// Stack is a batch as one tall image, with HALO blank rows after each item, so
// that small items fill whole tiles.
struct Stack {
  uint64 reciprocal;  // 2⁶⁴/(height+1), rounded up
  unsigned batch, height, width;
  unsigned across;  // tiles in a row

  // row maps a row of the stack to a row in memory, or to −1 if it is blank.
  __device__ __forceinline__ int row(unsigned y) const {
    if constexpr (HALO == 0) return y < batch * height ? (int)y : -1;
    unsigned item = __umul64hi(y, reciprocal);
    return item < batch && y - item * (height + 1) < height ? (int)(y - item) : -1;
  }
};

// Map locates the channels of a cell in a feature map.
template <int Channels, bool Fine>
struct Map {
  static __device__ __forceinline__ uint64 offset(unsigned row, unsigned x, unsigned width, unsigned channel) {
    if constexpr (Fine)
      return (uint64)((2 * row + channel / (2 * Channels)) * width + x) * (2 * Channels) + channel % (2 * Channels);
    return (uint64)(row * width + x) * Channels + channel;
  }
};
typedef Map<IN, STENCIL == Down> Input;
typedef Map<OUT, STENCIL == Up> Output;

// Tile is some channels of Rows×TILE_WIDTH cells and their halo, in shared memory.
template <class Source, int Channels, int Rows, int Halo>
struct Tile {
  static constexpr int CELL = 2 * Channels + 16;  // bytes; the padding spreads eight cells over all banks
  static constexpr int COLUMNS = TILE_WIDTH + 2 * Halo;
  static constexpr int ROW = COLUMNS * CELL;
  static constexpr int BYTES = (Rows + 2 * Halo) * ROW;

  template <int Threads>
  static __device__ __forceinline__ void fetch(char* tile, const float16* map, const Stack& stack,
                                               unsigned top, unsigned left, unsigned first_channel) {
    constexpr unsigned PIECES = Channels / 8, TOTAL = (Rows + 2 * Halo) * COLUMNS * PIECES;
#pragma unroll 4
    for (unsigned i = threadIdx.x; i < TOTAL; i += Threads) {
      unsigned cell = i / PIECES, piece = i % PIECES, x = left + cell % COLUMNS - Halo;
      int row = stack.row(top + cell / COLUMNS - Halo);
      bool present = row >= 0 && x < stack.width;
      uint64 offset = present ? Source::offset(row, x, stack.width, first_channel + 8 * piece) : 0;
      copy_async(tile + cell * CELL + 16 * piece, map + offset, present);
    }
  }
};
