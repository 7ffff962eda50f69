// Saliency's steps between the levels of a pyramid.
#pragma once

#include "kernels/saliency_jobs.hpp"
#include "simd/shorts.hpp"

namespace yolo::YOLO_ISA::pyramid {

using saliency::Lines;
using saliency::Plane;

constexpr int kShorts = Shorts::kCount;

YOLO_INLINE std::int16_t* row(const Plane& plane, int y) { return plane.values + y * plane.pitch; }
YOLO_INLINE Shorts at(const std::int16_t* values) { return load_whole<Shorts>(values); }
YOLO_INLINE Shorts all(int value) { return splat_shorts(static_cast<std::int16_t>(value)); }

// [1 4 6 4 1] / 16, rounded up. The result is complemented, so a second pass rounds down instead,
// and restores the values.
template <class AnyVector>
YOLO_INLINE AnyVector blur(const AnyVector (&taps)[5]) {
  const AnyVector even = average(average(average(taps[0], taps[4]), taps[2]), taps[2]);
  return ~average(even, average(taps[1], taps[3]));
}

template <class AnyVector, class Value>
YOLO_INLINE void blur_rows(const Value* const (&rows)[5], std::ptrdiff_t x, Value* to) {
  AnyVector taps[5];
  YOLO_UNROLL
  for (int tap = 0; tap < 5; ++tap) taps[tap] = load_whole<AnyVector>(rows[tap] + x);
  store_whole(to + x, blur(taps));
}

// Apart, the even and odd pixels are five rows again, and none is blurred only to be dropped.
template <class Lanes, class Pixel, class Load>
YOLO_INLINE void halve_across(int width, const Lines& lines, Pixel* to, const Load& load_pixels) {
  constexpr int kPixels = YOLO_VECTOR_BYTES / sizeof(Pixel);
  auto* const even = reinterpret_cast<Pixel*>(lines.rows[1]);
  auto* const odd = reinterpret_cast<Pixel*>(lines.rows[2]);
  const std::ptrdiff_t half = (width + 1) / 2;
  for (std::ptrdiff_t x = 0; x < half; x += kPixels) {
    const auto first = load_pixels(2 * x);
    const auto second = load_pixels(2 * x + kPixels);
    store_whole(even + x, unzip<0>(first, second));
    store_whole(odd + x, unzip<1>(first, second));
  }
  even[-1] = odd[-1] = even[0];
  even[half] = odd[half - 1] = (width % 2 == 0 ? odd : even)[half - 1];
  const Pixel* const taps[5] = {even - 1, odd - 1, even, odd, even + 1};
  for (std::ptrdiff_t x = 0; x < half; x += kPixels) blur_rows<Lanes>(taps, x, to);
}

/// Calls `action` with a function that loads a pixel into each lane of Ints.
template <class Action>
YOLO_INLINE void with_pixels(const std::uint8_t* pixels, int pixel_bytes, const Action& action) {
  if (pixel_bytes == 4) {
    action([=](std::ptrdiff_t x) YOLO_LAMBDA { return load_whole<Ints>(pixels + 4 * x); });
  } else if (pixel_bytes == 3) {
    action([=](std::ptrdiff_t x) YOLO_LAMBDA { return load_triples(pixels + 3 * x); });
  } else {
    action([=](std::ptrdiff_t x) YOLO_LAMBDA {
      const Ints grey = load(pixels + x, first_lanes(kLanes));
      return grey + (grey << 8) + (grey << 16);
    });
  }
}

inline void halve_pixels(const std::uint8_t* const* rows, int width, int pixel_bytes,
                         std::uint8_t* to, const Lines& lines) {
  const std::uint8_t* const taps[5] = {rows[0], rows[1], rows[2], rows[3], rows[4]};
  std::uint8_t* const line = lines.rows[0];
  const std::ptrdiff_t bytes = std::ptrdiff_t{width} * pixel_bytes;
  if (const std::ptrdiff_t last = bytes - Octets::kCount; last >= 0) {
    for (std::ptrdiff_t x = 0; x < last; x += Octets::kCount) blur_rows<Octets>(taps, x, line);
    blur_rows<Octets>(taps, last, line);
  } else {
    Octets few[5] = {};
    for (int tap = 0; tap < 5; ++tap) __builtin_memcpy(&few[tap], taps[tap], bytes);
    store_whole(line, blur(few));
  }
  with_pixels(line, pixel_bytes, [&](const auto& load_pixels) YOLO_LAMBDA {
    halve_across<Octets>(width, lines, reinterpret_cast<std::uint32_t*>(to), load_pixels);
  });
}

inline void halve(const std::int16_t* const* rows, int width, std::int16_t* to,
                  const Lines& lines) {
  const std::int16_t* const taps[5] = {rows[0], rows[1], rows[2], rows[3], rows[4]};
  auto* const line = reinterpret_cast<std::int16_t*>(lines.rows[0]);
  for (int x = 0; x < width; x += kShorts) blur_rows<Shorts>(taps, x, line);
  halve_across<Shorts>(width, lines, to,
                       [=](std::ptrdiff_t x) YOLO_LAMBDA { return at(line + x); });
}

inline void split(const std::uint8_t* pixels, int width, int pixel_bytes, std::int16_t* const* to) {
  std::int16_t* const rows[3] = {to[0], to[1], to[2]};
  const Shorts value = all(0xFF << saliency::kColourBits);
  with_pixels(pixels, pixel_bytes, [&](const auto& load_pixels) YOLO_LAMBDA {
    for (int x = 0; x < width; x += kShorts) {
      const auto first = bits_as<Shorts>(load_pixels(x));
      const auto second = bits_as<Shorts>(load_pixels(x + kLanes));
      const Shorts low = unzip<0>(first, second);
      const Shorts high = unzip<1>(first, second);
      store_whole(rows[0] + x, (low << saliency::kColourBits) & value);
      store_whole(rows[1] + x, (low >> (8 - saliency::kColourBits)) & value);
      store_whole(rows[2] + x, (high << saliency::kColourBits) & value);
    }
  });
}

/// Calls `take(x, y, left, right)` with two vectors of `from` enlarged, down each strip in turn.
template <class Take>
YOLO_INLINE void for_enlarged(const Plane& from, int width, int height, const Take& take) {
  for (int y = 0; y < from.height; ++y) row(from, y)[from.width] = row(from, y)[from.width - 1];
  for (int x = 0; x < width; x += 2 * kShorts) {
    Shorts left = {};
    Shorts right = {};
    for (int y = 0; y < from.height; ++y) {
      const std::int16_t* const values = row(from, y) + x / 2;
      const Shorts between = average(at(values), at(values + 1));
      const Shorts next_left = shuffle<Zip<0>>(at(values), between);
      const Shorts next_right = shuffle<Zip<1>>(at(values), between);
      if (y > 0) take(x, 2 * y - 1, average(left, next_left), average(right, next_right));
      left = next_left;
      right = next_right;
      take(x, 2 * y, left, right);
    }
    if (height % 2 == 0) take(x, height - 1, left, right);
  }
}

inline void enlarge(Plane from, Plane to) {
  for_enlarged(from, to.width, to.height, [=](int x, int y, Shorts left, Shorts right) YOLO_LAMBDA {
    store_whole(row(to, y) + x, left);
    store_whole(row(to, y) + x + kShorts, right);
  });
}

}  // namespace yolo::YOLO_ISA::pyramid
