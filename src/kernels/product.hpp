// The matrix product under direct and Winograd convolution: rows of operands times one strip of
// packed weights, [word][vector], a register tile at a time.
#pragma once

#include "kernels/common.hpp"
#include "kernels/product_job.hpp"

namespace yolo::YOLO_ISA {

constexpr int kMaxStripVectors = kTiles.vectors;
template <class Math>
constexpr int tile_rows(int vectors) {
  return vectors == kTiles.vectors ? kTiles.rows + 1 - kWordVectors<Math> : kTiles.narrow_rows;
}

template <class Math, int Rows, int Vectors>
YOLO_INLINE void multiply_tile(const Product& product, const Row* rows, Lookahead& ahead) {
  using Operands = typename Math::Operands;
  auto* const results = static_cast<typename Math::Sums*>(product.sums);
  typename Math::Sums sums[Rows][Vectors];
  YOLO_UNROLL for (int row = 0; row < Rows; ++row) {
    YOLO_UNROLL for (int v = 0; v < Vectors; ++v) sums[row][v] = typename Math::Sums{};
  }
  if (product.resume) {
    YOLO_UNROLL for (int row = 0; row < Rows; ++row) {
      YOLO_UNROLL for (int v = 0; v < Vectors; ++v) sums[row][v] =
          results[rows[row].slot * Vectors + v];
    }
  }

  const auto* weights = as<Operands>(product.weights);
  for (int index = 0; index < product.pass.span_count; ++index) {
    const Span& span = product.pass.spans[index];
    const std::ptrdiff_t end = span.offset + span.words * kWordBytes;
    std::ptrdiff_t at = span.offset;
    do {
      YOLO_UNROLL for (int line = 0; line < Vectors * kWordVectors<Math> / 2; ++line) {
        __builtin_prefetch(ahead.at + line * kCacheLine, 0, 2);
      }
      ahead.at += ahead.step;
      Operands column[Vectors];
      YOLO_UNROLL for (int v = 0; v < Vectors; ++v) column[v] = weights[v];
      YOLO_UNROLL for (int row = 0; row < Rows; ++row) {
        const auto operand = Math::broadcast(rows[row].operands + at);
        YOLO_UNROLL for (int v = 0; v < Vectors; ++v) {
          sums[row][v] = Math::accumulate(sums[row][v], operand, column[v]);
        }
      }
      weights += Vectors;
      at += kWordBytes;
    } while (at != end);
  }

  YOLO_UNROLL for (int row = 0; row < Rows; ++row) {
    typename Math::Sums* const to = results + rows[row].slot * Vectors;
    YOLO_UNROLL for (int v = 0; v < Vectors; ++v) to[v] = sums[row][v];
  }
}

template <class Math, int Rows, int Vectors>
YOLO_NOINLINE void multiply_tiles(const Product& product, const Row* rows, int tiles,
                                  Lookahead& shared) {
  Lookahead ahead = shared;
  for (; tiles > 0; --tiles, rows += Rows) multiply_tile<Math, Rows, Vectors>(product, rows, ahead);
  shared = ahead;
}

/// Cuts the rows into tiles of nearly equal height, since a low one cannot hide latency.
template <class Math>
YOLO_NOINLINE void multiply(const Product& product, int vectors) {
  with_constant<kMaxStripVectors>(vectors, [&](auto width) {
    constexpr int kVectors = decltype(width)::kValue;
    constexpr int kRows = tile_rows<Math>(kVectors);
    const int tiles = parts_of(product.row_count, kRows);
    const int height = product.row_count / tiles;
    const int taller = product.row_count % tiles;
    Lookahead ahead{product.weights + product.pass.words * kVectors * kWeightBytes<Math>,
                    min(parts_of(kVectors * kWeightBytes<Math>, tiles),
                        kVectors * kWordVectors<Math> / 2 * kCacheLine)};
    const auto run = [&](const Row* first, int rows, int count) {
      with_constant<kRows>(rows, [&](auto constant) {

#ifdef __aarch64__
        multiply_by_lanes<Math::kWordValues, decltype(constant)::kValue, kVectors>(product, first,
                                                                                   count, ahead);
#else
multiply_tiles<Math, decltype(constant)::kValue, kVectors>(product, first, count, ahead);
#endif
      });
    };
    if (taller > 0) run(product.rows, height + 1, taller);
    run(product.rows + std::ptrdiff_t{taller} * (height + 1), height, tiles - taller);
  });
}

}  // namespace yolo::YOLO_ISA
