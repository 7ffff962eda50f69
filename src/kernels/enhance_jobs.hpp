// What the enhancement filters say to their kernels, which work on one row at a time.
//
// Kernels run in whole vectors, so they may read and write up to kOverrun values past the end of a
// row, except where it says "exactly".
#pragma once

#include <cstddef>
#include <cstdint>

namespace yolo::enhance {

constexpr int kOverrun = 16;

/// One row of each of several planes, such as red, green and blue.
template <class Value>
struct Lines {
  Value* first;
  std::ptrdiff_t pitch;  ///< In values, from one plane's row to the next plane's.
};
using Pixels = Lines<std::uint8_t>;

struct Summary {
  std::uint32_t sum;
  int highest;
};

/// The pixels of a row that lie between the centres of the same four tiles.
struct ClaheSpan {
  /// For each level, a byte from each tile's table: above left, above right, below left and right.
  const std::uint32_t* corners;
  const float* across;  ///< Each pixel's weight of the right tiles.
  float down;           ///< The weight of the lower ones.
};

/// Darkness is half of the least product of a channel and its weight, less this.
constexpr int kMiddleDarkness = 255 * 255 / 4;

struct DarkWeights {
  std::uint8_t of[3];
};

/// The guided filter sums a pixel's 3 channels, their 6 products, its darkness and their products
/// with that. Channels count from kMiddleLevel. It then sums 3 slopes and an offset.
constexpr int kMoments = 13;
constexpr int kCoefficients = 4;
constexpr int kMiddleLevel = 128;

struct GuidedRow {
  Pixels pixels;
  const std::int16_t* darkness;
};

/// Sums are integers, so that they do not drift, nor depend on where a thread began. The rows of
/// column sums have margins of `radius + 1`, which the kernels fill.
struct GuidedJob {
  int width;
  int radius;
  int product_shift;  ///< These take bits off a column's sum, so that a box's sum fits.
  int darkness_shift;
  int coefficient_shift;
  float epsilon;      ///< In levels squared.
  float slope_scale;  ///< From coefficients to their integers.
  float offset_scale;
  float transmission_base;  ///< Transmission is this, plus the slope times darkness.
  float transmission_slope;
  float min_transmission;
  float max_transmission;
  float background[3];
};

/// A neighbour in the bilateral filter.
struct BilateralTap {
  const float* weights;
  const float* levels;  ///< Of red; the other channels follow at the centre's pitch.
};

/// Linear light is encoded by a table, whose index is the top bits of the float `light + bias`,
/// less those of the bias. So its steps are finest where the curve is steepest, and it fits in L1.
constexpr float kEncodeBias = 0x1p-8F;
constexpr int kEncodeShift = 14;

struct LabJob {
  const float* decode;          ///< From sRGB levels to linear light.
  const std::uint32_t* encode;  ///< And back.
  float to_xyz[3][3];           ///< With white at 1, 1, 1.
  float to_rgb[3][3];
  float lowest;  ///< The lightness that becomes 0.
  float gain;
  float chroma[5];  ///< The gain of a or b: a polynomial in its size less 64, highest power first.
};

struct RowKernels {
  /// From exactly `count` pixels of 1, 3 or 4 bytes, and back. A fourth byte is written as 255.
  void (*split)(const std::uint8_t* from, int pixel_bytes, int count, Pixels to);
  void (*merge)(Pixels from, int count, int pixel_bytes, std::uint8_t* to);
  Summary (*summarize)(const std::uint8_t* levels, int count);
  /// Exactly `count` bytes. With `has_alpha`, each fourth one becomes 255.
  void (*look_up)(const std::uint8_t* table, const std::uint8_t* from, int count, bool has_alpha,
                  std::uint8_t* to);

  void (*interpolate)(const ClaheSpan& span, const std::uint8_t* from, int count, std::uint8_t* to);

  /// The lesser of the pixels' darkness and `limits`.
  void (*darken)(Pixels pixels, DarkWeights weights, const std::int16_t* limits, int count,
                 std::int16_t* to);
  void (*least)(const std::int16_t* a, const std::int16_t* b, int count, std::int16_t* to);
  void (*confine)(const std::int16_t* from, int count, int lowest, int highest, std::int16_t* to);
  int (*greatest)(const std::int16_t* values, int count);

  /// These move a row of column sums down the picture.
  void (*slide_moments)(GuidedRow entering, GuidedRow leaving, int count, Lines<std::int32_t> sums);
  void (*slide)(const std::int32_t* entering, const std::int32_t* leaving, int count,
                std::int32_t* sums);
  /// Fits darkness to the channels in each box.
  void (*fit)(const GuidedJob& job, Lines<std::int32_t> sums, Lines<std::int32_t> coefficients);
  /// Takes the veil off the pixels, given the column sums of the coefficients.
  void (*recover)(const GuidedJob& job, Lines<std::int32_t> sums, Pixels from, Pixels to);

  void (*widen)(const std::uint8_t* from, int count, float* to);
  /// `scale * table[distance]`, for the sum of the channels' distances between two pixels.
  void (*weigh)(Pixels a, Pixels b, const float* table, float scale, int count, float* weights);
  /// The weighted mean of the taps and the centre, whose weight is 1.
  void (*blend)(Lines<float> centre, const BilateralTap* taps, int tap_count, int count, Pixels to);

  /// The sum of each channel's entry in its own 256 of `shares`.
  void (*add_shares)(const std::uint32_t* shares, Pixels pixels, int count, std::uint32_t* sums);
  void (*stretch_lab)(const LabJob& job, Pixels from, int count, Pixels to);
};

}  // namespace yolo::enhance
