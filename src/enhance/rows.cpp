// Removal of water scattering. Transmission is kept as darkness, an integer that falls as it rises.
#include <cmath>
#include <limits>

#include "enhance/filters.hpp"

namespace yolo::enhance {
namespace {

constexpr std::int16_t kNoLimit = std::numeric_limits<std::int16_t>::max();

// Halving a product loses a quarter on average.
constexpr double kTransmissionSlope = -2.0 / (255 * 255);
constexpr double kTransmissionBase = 1 + (kMiddleDarkness + 0.25) * kTransmissionSlope;

int darkness_of(double transmission) {
  return static_cast<int>(std::lround((transmission - kTransmissionBase) / kTransmissionSlope));
}

/// Calls `use(y, row)` with the least darkness in the window around each pixel of a band.
///
/// Down the picture, each window is the end of one block of `window` rows and the start of the next
/// (van Herk's method). Along a row, each pass doubles the span.
template <class Use>
void erode(const Workspace& work, const Band& band, DarkWeights weights, int window,
           const Use& use) {
  const RowKernels& kernels = work.kernels;
  const int width = work.width;
  const int radius = window / 2;
  const std::int16_t* none = band.scratch.filled_row(kNoLimit, 1, width).first;
  std::int16_t* column = band.scratch.filled_row(kNoLimit, 1, width, radius).first;
  const auto ends = band.scratch.rows<std::int16_t>(window, 1, width);
  const auto starts = band.scratch.rows<std::int16_t>(2, 1, width);
  const auto spans = band.scratch.rows<std::int16_t>(2, 1, width + 2 * radius);
  const auto darken = [&](int y, const std::int16_t* limits, std::int16_t* to) {
    kernels.darken(work.planes[std::clamp(y, 0, work.height - 1)], weights, limits, width, to);
    return to;
  };

  for (int top = band.begin; top < band.end; top += window) {
    const std::int16_t* end = none;
    for (int row = window - 1; row >= 0; --row)
      end = darken(top - radius + row, end, ends.line(row));
    const std::int16_t* start = none;
    for (int row = 0; row < std::min(window, band.end - top); ++row) {
      if (row > 0) start = darken(top + radius + row, start, starts.line(row % 2));
      kernels.least(ends.line(row), start, width, column);
      const std::int16_t* least = column - radius;
      for (int span = 1, pass = 0; span < window; ++pass) {
        const int step = std::min(span, window - span);
        span += step;
        kernels.least(least, least + step, width + window - span, spans.line(pass % 2));
        least = spans.line(pass % 2);
      }
      use(top + row, least);
    }
  }
}

/// The colour of the first pixel where the dark channel is brightest.
DarkWeights background_light(Workspace& work, int window) {
  struct Spot {
    int darkness;
    int x;
    int y;
  };
  const int bands = work.band_count(2 * window);
  Spot* spots = work.scratch.values<Spot>(bands);
  work.for_bands(bands, [&](const Band& band) {
    Spot best = {-kNoLimit, 0, 0};
    erode(work, band, {{2, 2, 2}}, window, [&](int y, const std::int16_t* row) {
      const int highest = work.kernels.greatest(row, work.width);
      if (highest > best.darkness)
        best = {highest, static_cast<int>(std::find(row, row + work.width, highest) - row), y};
    });
    spots[band.index] = best;
  });
  const Spot best = *std::max_element(
      spots, spots + bands, [](const Spot& a, const Spot& b) { return a.darkness < b.darkness; });
  DarkWeights colour{};
  for (int channel = 0; channel < 3; ++channel)
    colour.of[channel] = work.planes.line(best.y, channel)[best.x];
  return colour;
}

/// The bits to take off each of `count` values up to `bound`, so that their sum fits.
int shift_to_fit(double bound, int count) {
  int shift = 0;
  while ((bound / (1 << shift) + 1) * count > std::numeric_limits<std::int32_t>::max()) ++shift;
  return shift;
}

GuidedJob guided_job(int width, DarkWeights background, const EnhanceOptions& options) {
  const int side = 2 * options.radius + 1;
  const double epsilon = options.epsilon * 255 * 255;
  // A ridge regression's slopes are no longer than the target's deviation over 2 sqrt(epsilon).
  const double darkest = kMiddleDarkness + 1;
  const double steepest = darkest / (2 * std::sqrt(epsilon));
  const double column_bound = 0x1p30;  // Half of what fits: rounding errors need some.

  GuidedJob job{};
  job.width = width;
  job.radius = options.radius;
  job.darkness_shift = shift_to_fit(darkest * side, side);
  job.product_shift = shift_to_fit(darkest * kMiddleLevel * side, side);
  job.coefficient_shift = shift_to_fit(2 * column_bound - 0x1p20, side);
  job.epsilon = static_cast<float>(epsilon);
  job.slope_scale = static_cast<float>(column_bound / side / steepest);
  job.offset_scale = static_cast<float>(column_bound / side /
                                        (darkest + steepest * kMiddleLevel * std::sqrt(3.0)));
  job.transmission_base = static_cast<float>(kTransmissionBase);
  job.transmission_slope = static_cast<float>(kTransmissionSlope);
  job.min_transmission = static_cast<float>(options.min_transmission);
  job.max_transmission = static_cast<float>(options.max_transmission);
  std::copy_n(background.of, 3, job.background);
  return job;
}

constexpr int kNoRow = -1;

/// Moves column sums from the box around row `y - 1` to that around `y`, or builds the first ones,
/// by calls of `slide(entering, leaving)`.
template <class Slide>
void move_box(int y, bool first, int radius, int height, const Slide& slide) {
  if (!first) return slide(mirror(y + radius, height), mirror(y - radius - 1, height));
  for (int row = y - radius; row <= y + radius; ++row) slide(mirror(row, height), kNoRow);
}

/// The guided filter's two rounds of boxes go down the band together, `radius` rows apart. So only
/// one box's height of coefficients exists at a time.
void recover_band(const Workspace& work, const Band& band, const GuidedJob& job,
                  const Rows<std::int16_t>& darkness) {
  const RowKernels& kernels = work.kernels;
  const int width = work.width;
  const int radius = job.radius;
  const int kept = std::min(2 * radius + 2, work.height);
  Scratch& scratch = band.scratch;
  const auto coefficients = scratch.rows<std::int32_t>(kept, kCoefficients, width);
  const auto moment_sums = scratch.filled_row<std::int32_t>(0, kMoments, width, radius + 1);
  const auto sums = scratch.filled_row<std::int32_t>(0, kCoefficients, width, radius + 1);
  const auto result = scratch.rows<std::uint8_t>(1, 3, width);
  const std::int32_t* zeros = scratch.filled_row<std::int32_t>(0, 1, width).first;
  const GuidedRow neutral = {scratch.filled_row<std::uint8_t>(kMiddleLevel, 3, width)[0],
                             scratch.filled_row<std::int16_t>(0, 1, width).first};

  const auto guide = [&](int y) {
    return y == kNoRow ? neutral : GuidedRow{work.planes[y], darkness.line(y)};
  };
  const auto slide_moments = [&](int entering, int leaving) {
    kernels.slide_moments(guide(entering), guide(leaving), width, moment_sums[0]);
  };
  const auto slide_coefficients = [&](int entering, int leaving) {
    for (int plane = 0; plane < kCoefficients; ++plane) {
      kernels.slide(coefficients.line(entering % kept, plane),
                    leaving == kNoRow ? zeros : coefficients.line(leaving % kept, plane), width,
                    sums.line(0, plane));
    }
  };

  const int first = std::max(band.begin - radius, 0);
  int fitted = first;
  for (int y = band.begin; y < band.end; ++y) {
    for (; fitted < std::min(y + radius + 1, work.height); ++fitted) {
      move_box(fitted, fitted == first, radius, work.height, slide_moments);
      kernels.fit(job, moment_sums[0], coefficients[fitted % kept]);
    }
    move_box(y, y == band.begin, radius, work.height, slide_coefficients);
    kernels.recover(job, sums[0], work.planes[y], result[0]);
    work.emit(y, result[0]);
  }
}

}  // namespace

void remove_scattering(Workspace& work, const EnhanceOptions& options) {
  work.split();
  const DarkWeights background = background_light(work, options.window);

  const auto darkness = work.scratch.rows<std::int16_t>(work.height, 1, work.width);
  const int lowest = darkness_of(options.max_transmission);
  const int highest = darkness_of(options.min_transmission);
  work.for_bands(work.band_count(2 * options.window), [&](const Band& band) {
    erode(work, band, background, options.window, [&](int y, const std::int16_t* row) {
      work.kernels.confine(row, work.width, lowest, highest, darkness.line(y));
    });
  });

  // Each band repeats a box's height of its neighbours' work.
  const GuidedJob job = guided_job(work.width, background, options);
  work.for_bands(work.band_count(2 * options.radius + 2),
                 [&](const Band& band) { recover_band(work, band, job, darkness); });
}

}  // namespace yolo::enhance
