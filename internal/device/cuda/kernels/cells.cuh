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
  static constexpr int STEP = Fine ? 2 * Channels : Channels;  // from one cell to the next

  static __device__ __forceinline__ long long cell(int row, int x, int width) {
    return (long long)((Fine ? 2 : 1) * row * width + x) * STEP;
  }
  static __device__ __forceinline__ uint64 within(unsigned channel, unsigned width) {
    return Fine && channel >= STEP ? (width - 1) * STEP + channel : channel;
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

  // fetch starts the copies. A few lanes take each row, 16 bytes at a time, so
  // that all but the row's own address is a constant.
  template <int Threads>
  static __device__ __forceinline__ void fetch(char* tile, const float16* map, const Stack& stack,
                                               unsigned top, unsigned left, unsigned first_channel) {
    constexpr unsigned PIECES = Channels / 8;
    constexpr unsigned LANES = PIECES % 8 == 0 || PIECES == 4 ? 8 : PIECES % 4 == 0 || PIECES == 2 ? 4 : 2;
    unsigned lane = threadIdx.x % LANES, x = left + lane / PIECES - Halo, channel = first_channel + lane % PIECES * 8;
#pragma unroll 1
    for (unsigned r = threadIdx.x / LANES; r < Rows + 2 * Halo; r += Threads / LANES) {
      int row = stack.row(top + r - Halo);
      unsigned width = row < 0 ? 0 : stack.width;
      char* to = tile + r * ROW + lane / PIECES * CELL + lane % PIECES * 16;
      const float16* from = map + Source::cell(max(row, 0), x, stack.width);
      UNROLL for (unsigned i = 0; i < COLUMNS * PIECES; i += LANES) {
        unsigned column = i / PIECES, piece = i % PIECES;
        bool present = x + column < width;
        const float16* source = from + column * Source::STEP + Source::within(channel + 8 * piece, stack.width);
        copy_async(to + column * CELL + 16 * piece, present ? source : map, present);
      }
    }
  }
};
