// What the saliency kernels take. saliency/reference.cpp defines each result.
#pragma once

#include <cstddef>
#include <cstdint>

namespace yolo::saliency {

constexpr int kColourBits = 5;  ///< Below the point, in red, green and blue.
constexpr int kOpponentBits = 12;
/// The Gabor filters take intensity with 3 bits fewer, less this, so that their sums fit in 16.
constexpr int kGaborMiddle = 1530;
/// The cosine and sine of 11.25 and of 33.75 degrees, in 15 bits. A vector's longer projection on
/// those is its length, within 2%.
constexpr std::int16_t kCosines[] = {32138, 27246};
constexpr std::int16_t kSines[] = {6393, 18205};

/// Kernels read and write whole vectors, so a row has room for a multiple of kRowStep values and
/// then kMargin more. As many come before the first row, and a spare row after the last.
constexpr int kRowStep = 64;
constexpr int kMargin = 32;

struct Plane {
  std::int16_t* values;
  int width;
  int height;
  std::ptrdiff_t pitch;
};

/// The largest size of a map's positive values, and of its negative ones.
struct Tops {
  int of_sign[2];
};

/// Local maxima.
struct Peaks {
  int count;
  std::int64_t sum;
};

/// A value of a map is worth `((|value| << shift) * gains[value < 0]) >> 15`.
struct Weight {
  int shift;
  int gains[2];
};

struct Term {
  const std::int16_t* values;
  Weight weight;
};
constexpr int kMaxTerms = 4;

/// Three rows that each hold the widest row at 4 bytes a pixel, with 256 bytes to spare either
/// side.
struct Lines {
  std::uint8_t* rows[3];
};

/// Planes that `contrast` or `weigh` write must start as zeros, and keep a border of them.
struct RowKernels {
  /// From five rows, which need no margin, to one of the next level, with 4 bytes a pixel.
  void (*halve_pixels)(const std::uint8_t* const* rows, int width, int pixel_bytes,
                       std::uint8_t* to, const Lines& lines);
  void (*halve)(const std::int16_t* const* rows, int width, std::int16_t* to, const Lines& lines);
  /// A pixel's first three bytes, each to its own row.
  void (*split)(const std::uint8_t* pixels, int width, int pixel_bytes, std::int16_t* const* to);
  /// Returns the highest.
  int (*intensity)(const Plane* colours, Plane to);
  /// Red-green and blue-yellow, which are neutral up to the intensity `dark`.
  void (*opponents)(const Plane* colours, int dark, Plane red_green, Plane blue_yellow);
  void (*orientations)(Plane intensity, const Plane* to, const Lines& lines);
  void (*enlarge)(Plane from, Plane to);
  /// `centre` less the enlarged `surround`; unless `keeps_sign`, the size of that.
  Tops (*contrast)(Plane centre, Plane surround, bool keeps_sign, Plane to);
  /// Those above `threshold`, of the map or of its negative.
  Peaks (*peaks)(Plane map, bool negative, int threshold);
  /// Sums from 2 to kMaxTerms maps of `sum`'s shape, and `sum` itself if `adds`. Returns the
  /// highest.
  int (*weigh)(const Term* terms, int count, bool adds, Plane sum);
};

}  // namespace yolo::saliency
