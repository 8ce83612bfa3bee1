// The dot-product instructions take unsigned activations, so signed ones have
// 128 added on their way into scratch. Each sum starts at minus the zero point
// times its column's sum, which leaves nothing for the epilogue to correct.

#include "kernels/integer_product.h"

#include "kernels/block.h"
#include "simd/memory.h"

namespace ingot_rt::INGOT_ISA {
namespace {

constexpr int kPanelVectors = kPanelWidth / kLanes;

// Without a dot-product instruction, each operand takes two registers.
constexpr int kSumRegisters =
    kHasDotQuads ? kVectorRegisters * 3 / 4 : kVectorRegisters / 2;
constexpr int kTileRows =
    max(1, min(kHasDotQuads ? 6 : 4, kSumRegisters / kPanelVectors));
constexpr int kTilePanels = max(1, kSumRegisters / (kTileRows * kPanelVectors));

struct Tile {
  const int8_t *a;
  int64_t a_stride;
  const int8_t *b;
  int64_t panel_bytes;
  int32_t *c;
  int64_t c_stride;
  int32_t zero;
  // A panel that will be needed soon. Not a pointer, as it may pass the
  // weights.
  uintptr_t next_panel;
};

INGOT_INLINE VI LoadLine(const int8_t *line, int64_t panel_bytes, int vector) {
  const void *start = line + vector / kPanelVectors * panel_bytes;
  return Load(static_cast<const int32_t *>(start) +
              vector % kPanelVectors * kLanes);
}

template <int Rows, int Panels>
void MultiplyTile(const Tile &tile) {
  constexpr int kVectors = Panels * kPanelVectors;
  const int64_t a_stride = tile.a_stride, panel_bytes = tile.panel_bytes;
  VI sums[Rows][kVectors];
  INGOT_UNROLL
  for (int v = 0; v < kVectors; ++v) {
    const VI start = Mul(LoadLine(tile.b, panel_bytes, v), Splat(-tile.zero));
    INGOT_UNROLL
    for (int row = 0; row < Rows; ++row)
      sums[row][v] = start;
  }

  const int8_t *a = tile.a;
  INGOT_NO_UNROLL
  for (int64_t line = kLineBytes; line < panel_bytes;
       line += kLineBytes, a += kQuad) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch(reinterpret_cast<const void *>(tile.next_panel + line),
                       0, 2);
    VI weights[kVectors];
    INGOT_UNROLL
    for (int v = 0; v < kVectors; ++v)
      weights[v] = LoadLine(tile.b + line, panel_bytes, v);
    INGOT_UNROLL
    for (int row = 0; row < Rows; ++row) {
      int32_t quad;
      __builtin_memcpy(&quad, a + row * a_stride, sizeof quad);
      const VI x = Splat(quad);
      INGOT_UNROLL
      for (int v = 0; v < kVectors; ++v)
        sums[row][v] = DotQuads(x, weights[v], sums[row][v]);
    }
  }

  INGOT_UNROLL
  for (int row = 0; row < Rows; ++row) {
    INGOT_UNROLL
    for (int v = 0; v < kVectors; ++v)
      Store(sums[row][v], tile.c + row * tile.c_stride + v * kLanes);
  }
}

template <int Rows = kTileRows, int Panels = kTilePanels>
INGOT_INLINE void MultiplyTile(const Tile &tile, int64_t rows, int64_t panels) {
  if constexpr (Rows > 1)
    if (rows < Rows)
      return MultiplyTile<Rows - 1, Panels>(tile, rows, panels);
  if constexpr (Panels > 1)
    if (panels < Panels)
      return MultiplyTile<Rows, Panels - 1>(tile, rows, panels);
  MultiplyTile<Rows, Panels>(tile);
}

// Takes row, rows and a buffer, into which it copies those rows of the left
// operand, IntegerRowBytes(k) apart.
using GatherRows = FunctionRef<int64_t, int64_t, int8_t *>;

struct Activations {
  const int8_t *data;
  int32_t zero;
  bool is_signed;
};

struct Product {
  int64_t m, n, k;
  Activations a;
  // The stride at which the rows lie in `a`, or -1 if they must be gathered.
  int64_t a_stride;
  const int8_t *packed_b;
};

// Multiplies rows by one block of columns.
void MultiplyBlock(Tile block, int64_t row, int64_t rows, int64_t column,
                   int64_t columns, IntegerEpilogue epilogue) {
  const int64_t panels = ceilDiv(columns, kPanelWidth);
  const uintptr_t next_block =
      reinterpret_cast<uintptr_t>(block.b) + panels * block.panel_bytes;
  int64_t pass = 0;
  for (int64_t first = 0; first < rows; first += kIntegerTileRows) {
    const Split parts(min(kIntegerTileRows, rows - first), kTileRows);
    for (int64_t panel = 0; panel < panels; panel += kTilePanels) {
      for (int64_t part = 0; part < parts.count; ++part) {
        Tile tile = block;
        tile.a += (first + parts.Begin(part)) * block.a_stride;
        tile.b += panel * block.panel_bytes;
        tile.c += parts.Begin(part) * block.c_stride + panel * kPanelWidth;
        tile.next_panel =
            next_block + min(pass++, panels - 1) * block.panel_bytes;
        MultiplyTile(tile, parts.Size(part), panels - panel);
      }
    }
    epilogue(0, row + first, parts.total, column, columns, block.c,
             block.c_stride);
  }
}

void MakeUnsigned(int8_t *rows, int64_t bytes) {
  auto *quads = static_cast<int32_t *>(static_cast<void *>(rows));
  const VI signs = Splat(static_cast<int32_t>(0x80808080));
  for (int64_t i = 0; i < bytes / kQuad; i += kLanes)
    Store(Xor(Load(quads + i), signs), quads + i);
}

void Multiply(Env &env, const Product &product, GatherRows gather,
              int8_t *scratch, IntegerEpilogue epilogue) {
  const int64_t m = product.m, n = product.n, k = product.k;
  if (m == 0 || n == 0)
    return;
  const Activations a = product.a;
  const bool in_place = product.a_stride >= 0 && !a.is_signed && k % kQuad == 0;
  const Split rows(m, kIntegerBlockRows, kIntegerTileRows);
  const Split columns(n, kBlockColumns, kPanelWidth);

  PreparedParts gathered(env.threads);
  const auto run = [&](int64_t begin, int64_t end, int64_t slot) {
    int8_t *own = scratch + slot * IntegerProductScratch(m, n, k);
    int8_t *buffer = own + IntegerSumBytes(m, n);
    for (int64_t item = begin; item < end; ++item) {
      const int64_t part = item / columns.count, across = item % columns.count;
      const int64_t row = rows.Begin(part), column = columns.Begin(across);
      if (!in_place && (item == begin || across == 0) &&
          gathered.Claim(slot, part)) {
        gather(row, rows.Size(part), buffer);
        if (a.is_signed)
          MakeUnsigned(buffer, rows.Size(part) * IntegerRowBytes(k));
      }
      MultiplyBlock(
          {in_place ? a.data + row * product.a_stride : buffer,
           in_place ? product.a_stride : IntegerRowBytes(k),
           product.packed_b + PackedIntegerBytes(k, column),
           IntegerPanelBytes(k),
           static_cast<int32_t *>(static_cast<void *>(own)),
           PadToPanels(columns.size), a.is_signed ? a.zero + 128 : a.zero, 0},
          row, rows.Size(part), column, columns.Size(across), epilogue);
    }
  };
  ParallelFor(env, rows.count * columns.count,
              ProductCost(rows.size, columns.size, k / 2), run);
}

// Writes the window whose first tap is at (top, left) of `image`.
void GatherWindow(const ConvShape &shape, const int8_t *image, int32_t zero,
                  int64_t top, int64_t left, int8_t *out) {
  const bool adjacent = shape.dilation_w == 1 && left >= 0 &&
                        left + shape.kernel_width <= shape.width;
  const int64_t taps = adjacent ? shape.kernel_width : 1;
  const auto bytes = static_cast<size_t>(taps * shape.channels);
  for (int64_t i = 0; i < shape.kernel_height; ++i) {
    const int64_t y = top + i * shape.dilation_h;
    for (int64_t j = 0; j < shape.kernel_width; j += taps, out += bytes) {
      const int64_t x = left + j * shape.dilation_w;
      if (y >= 0 && y < shape.height && x >= 0 && x < shape.width)
        __builtin_memcpy(out, image + (y * shape.width + x) * shape.channels,
                         bytes);
      else
        __builtin_memset(out, zero, bytes);
    }
  }
}

} // namespace

void IntegerMatMul(Env &env, int64_t m, int64_t n, int64_t k,
                   int64_t a_row_stride, const int8_t *a, int32_t zero,
                   bool is_signed, const int8_t *packed_b, int8_t *scratch,
                   IntegerEpilogue epilogue) {
  const auto gather = [&](int64_t row, int64_t rows, int8_t *buffer) {
    for (int64_t i = 0; i < rows; ++i)
      __builtin_memcpy(buffer + i * IntegerRowBytes(k),
                       a + (row + i) * a_row_stride, static_cast<size_t>(k));
  };
  Multiply(env, {m, n, k, {a, zero, is_signed}, a_row_stride, packed_b}, gather,
           scratch, epilogue);
}

void IntegerConv(Env &env, ConvShape shape, const int8_t *x, int32_t zero,
                 bool is_signed, const int8_t *packed_w, int8_t *scratch,
                 IntegerEpilogue epilogue) {
  const int64_t pixels = shape.out_height * shape.out_width;
  const int64_t k = shape.kernel_height * shape.kernel_width * shape.channels;
  const auto gather = [&](int64_t first, int64_t count, int8_t *buffer) {
    for (int64_t i = 0; i < count; ++i) {
      const int64_t image = (first + i) / pixels, pixel = (first + i) % pixels;
      GatherWindow(
          shape, x + image * shape.height * shape.width * shape.channels, zero,
          pixel / shape.out_width * shape.stride_h - shape.pad_top,
          pixel % shape.out_width * shape.stride_w - shape.pad_left,
          buffer + i * IntegerRowBytes(k));
    }
  };
  Multiply(env,
           {shape.batch * pixels,
            shape.out_channels,
            k,
            {x, zero, is_signed},
            IsPointwise(shape) ? k : -1,
            packed_w},
           gather, scratch, epilogue);
}

} // namespace ingot_rt::INGOT_ISA
