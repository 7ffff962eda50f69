// Rows of bytes: their layout, and tables of levels. Compilers vectorise the plain loops.
#pragma once

#include "kernels/enhance_jobs.hpp"
#include "simd/pixels.hpp"

namespace yolo::YOLO_ISA::enhance {

using namespace yolo::enhance;

template <class Value>
YOLO_INLINE Value* line(Lines<Value> lines, int plane) {
  return lines.first + plane * lines.pitch;
}

/// Long calculations go in stages, each over this many pixels, so that their latencies overlap.
constexpr int kChunk = 256;

template <class Action>
YOLO_INLINE void for_chunks(int count, const Action& action) {
  count = (count + kOverrun - 1) / kOverrun * kOverrun;
  for (int start = 0; start < count; start += kChunk)
    action(start, count - start < kChunk ? count - start : kChunk);
}

/// Two vectors at a time keep a core busy while each waits for its own results.
constexpr int kTogether = kLanes < kOverrun ? 2 : 1;

/// Writes `function(x)` to `to + x`, for the start of each vector.
template <class Value, class Function>
YOLO_INLINE void map_vectors(int count, Value* to, const Function& function) {
  for (std::ptrdiff_t x = 0; x < count; x += kTogether * kLanes) {
    decltype(function(x)) results[kTogether];
    YOLO_UNROLL
    for (int index = 0; index < kTogether; ++index) results[index] = function(x + index * kLanes);
    YOLO_UNROLL
    for (int index = 0; index < kTogether; ++index) write(to + x + index * kLanes, results[index]);
  }
}

template <int Bytes>
void split_pixels(const std::uint8_t* __restrict from, int count, std::uint8_t* __restrict red,
                  std::uint8_t* __restrict green, std::uint8_t* __restrict blue) {
  for (std::ptrdiff_t x = 0; x < count; ++x) {
    red[x] = from[x * Bytes];
    green[x] = from[x * Bytes + 1 % Bytes];
    blue[x] = from[x * Bytes + 2 % Bytes];
  }
}

inline void split(const std::uint8_t* from, int pixel_bytes, int count, Pixels to) {
  const auto run = pixel_bytes == 1   ? split_pixels<1>
                   : pixel_bytes == 3 ? split_pixels<3>
                                      : split_pixels<4>;
  run(from, count, line(to, 0), line(to, 1), line(to, 2));
}

template <int Bytes>
void merge_pixels(const std::uint8_t* red, const std::uint8_t* green, const std::uint8_t* blue,
                  int count, std::uint8_t* __restrict to) {
  for (std::ptrdiff_t x = 0; x < count; ++x) {
    to[x * Bytes] = red[x];
    if constexpr (Bytes > 1) to[x * Bytes + 1] = green[x];
    if constexpr (Bytes > 2) to[x * Bytes + 2] = blue[x];
    if constexpr (Bytes > 3) to[x * Bytes + 3] = 255;
  }
}

inline void merge(Pixels from, int count, int pixel_bytes, std::uint8_t* to) {
  const auto run = pixel_bytes == 1   ? merge_pixels<1>
                   : pixel_bytes == 3 ? merge_pixels<3>
                                      : merge_pixels<4>;
  run(line(from, 0), line(from, 1), line(from, 2), count, to);
}

inline Summary summarize(const std::uint8_t* levels, int count) {
  std::uint32_t sum = 0;
  std::uint8_t highest = 0;
  for (int x = 0; x < count; ++x) {
    sum += levels[x];
    highest = levels[x] > highest ? levels[x] : highest;
  }
  return {sum, highest};
}

inline void look_up(const std::uint8_t* table, const std::uint8_t* from, int count, bool has_alpha,
                    std::uint8_t* to) {
  const std::uint8_t alpha = has_alpha ? 255 : 0;
  std::ptrdiff_t x = 0;
#ifdef YOLO_HAS_BYTE_TABLE
  const ByteTable find(table);
  const std::uint32_t alphas = std::uint32_t{alpha} << 24;
  for (; x + 4 * kLanes <= count; x += 4 * kLanes) {
    Ints bytes;
    __builtin_memcpy(&bytes, from + x, sizeof(bytes));
    bytes.raw = find(bytes).raw | alphas;
    __builtin_memcpy(to + x, &bytes, sizeof(bytes));
  }
#endif
  for (; x + 4 <= count; x += 4) {
    const std::uint8_t found[] = {table[from[x]], table[from[x + 1]], table[from[x + 2]],
                                  static_cast<std::uint8_t>(table[from[x + 3]] | alpha)};
    __builtin_memcpy(to + x, found, sizeof(found));
  }
  for (; x < count; ++x) to[x] = table[from[x]];
}

// The operations and their order are OpenCV's, so that ties round as there.
inline void interpolate(const ClaheSpan& span, const std::uint8_t* from, int count,
                        std::uint8_t* to) {
  const std::uint32_t* table = span.corners;
  const float* across = span.across;
  const Floats down = splat(span.down);
  const Floats up = splat(1 - span.down);
  const auto blend = [&](std::ptrdiff_t x) YOLO_LAMBDA {
    const Ints corners = gather(table, from + x);
    const Floats right = read(across + x);
    const Floats left = splat(1) - right;
    const Floats above =
        to_floats(byte_of<0>(corners)) * left + to_floats(byte_of<1>(corners)) * right;
    const Floats below =
        to_floats(byte_of<2>(corners)) * left + to_floats(byte_of<3>(corners)) * right;
    return nearest(above * up + below * down);
  };
  map_vectors(count, to, blend);
}

}  // namespace yolo::YOLO_ISA::enhance
