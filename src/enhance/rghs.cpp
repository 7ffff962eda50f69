// Relative global histogram stretching: of each channel, and then of lightness and colour in Lab.
#include <cmath>
#include <cstring>
#include <numeric>

#include "enhance/bilateral.hpp"
#include "enhance/filters.hpp"

namespace yolo::enhance {
namespace {

/// The bin of the value that has this place in sorted order.
template <class Count>
int bin_at(std::int64_t place, const Count& count) {
  int bin = 0;
  while ((place -= count(bin)) >= 0) ++bin;
  return bin;
}

/// The bins that remain at each end without `tail` of `below` values, and of `above`.
template <class Count>
std::array<int, 2> trimmed_range(std::int64_t total, std::int64_t below, std::int64_t above,
                                 double tail, const Count& count) {
  const auto share = [&](std::int64_t values) {
    return static_cast<std::int64_t>(tail * static_cast<double>(values));
  };
  return {bin_at(share(below), count), bin_at(std::min(total - share(above), total - 1), count)};
}

Curve stretch_curve(const Histogram& histogram, std::int64_t pixels, int channel,
                    const EnhanceOptions& options) {
  const auto* mode = std::max_element(histogram.begin(), histogram.end());
  const std::int64_t below = std::accumulate(histogram.begin(), mode, std::int64_t{0});
  const auto range = trimmed_range(pixels, below, pixels - below, options.tail,
                                   [&](int level) { return histogram[level]; });
  const double lowest = range[0];
  const double highest = range[1];
  if (lowest == highest) return identity_curve();

  const double floor =
      std::min(static_cast<double>(mode - histogram.begin()) * (1 - options.spread), lowest);
  const double light_left = portable::pow(options.residual[channel], options.distance);
  const double ceiling = std::min(highest / (options.kappa[channel] * light_left), 255.0);
  return make_curve(
      [&](int level) { return (level - lowest) * (ceiling - floor) / (highest - lowest) + floor; });
}

Channels<Curve> channel_curves(Workspace& work, const EnhanceOptions& options) {
  const int bands = work.band_count();
  auto* parts = work.scratch.values<Channels<Histogram>>(bands);
  work.for_bands(bands, [&](const Band& band) {
    parts[band.index] = count_levels(work, {0, work.width, band.begin, band.end});
  });

  const std::int64_t pixels = std::int64_t{work.width} * work.height;
  Channels<Curve> curves;
  for (int channel = 0; channel < 3; ++channel) {
    Histogram histogram{};
    double sum = 0;
    for (int level = 0; level < kLevels; ++level) {
      for (int band = 0; band < bands; ++band) histogram[level] += parts[band][channel][level];
      sum += static_cast<double>(level) * histogram[level];
    }
    const Curve balance = channel == 0
                              ? identity_curve()
                              : balance_curve(sum / static_cast<double>(pixels), options.balance);
    curves[channel] =
        compose(balance, stretch_curve(remap(histogram, balance), pixels, channel, options));
  }
  if (work.gray) curves[1] = curves[2] = curves[0];
  return curves;
}

double decode_srgb(double level) {
  const double value = level / 255;
  return value <= 0.04045 ? value / 12.92 : portable::pow((value + 0.055) / 1.055, 2.4);
}

/// The step of the encoding table that starts nearest to this light.
int encoding_step(double light) {
  const float ends[] = {kEncodeBias, kEncodeBias + static_cast<float>(light)};
  std::int32_t bits[2];
  std::memcpy(bits, ends, sizeof(bits));
  return (bits[1] - bits[0] + (1 << kEncodeShift) / 2) >> kEncodeShift;
}

/// sRGB's primaries, with each row divided by its sum, which is D65.
constexpr double kToXyz[3][3] = {{0.412453 / 0.950456, 0.357580 / 0.950456, 0.180423 / 0.950456},
                                 {0.212671, 0.715160, 0.072169},
                                 {0.019334 / 1.088754, 0.119193 / 1.088754, 0.950227 / 1.088754}};

LabJob lab_job(Scratch& scratch, double chroma) {
  LabJob job{};
  auto* decode = scratch.values<float>(kLevels);
  const int steps = encoding_step(1) + 1;
  auto* encode = scratch.values<std::uint32_t>(steps);
  for (int level = 0, step = 0; level < kLevels; ++level) {
    decode[level] = static_cast<float>(decode_srgb(level));
    const int end = std::min(encoding_step(decode_srgb(level + 0.5)), steps);
    std::fill(encode + step, encode + end, level);
    step = end;
  }
  job.decode = decode;
  job.encode = encode;

  // By hand, since a library's inverse may fuse its operations on one CPU and not on another.
  const auto cofactor = [](int row, int column) {
    const auto at = [&](int down, int across) {
      return kToXyz[(row + down) % 3][(column + across) % 3];
    };
    return at(1, 1) * at(2, 2) - at(1, 2) * at(2, 1);
  };
  double determinant = 0;
  for (int column = 0; column < 3; ++column) determinant += kToXyz[0][column] * cofactor(0, column);
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) {
      job.to_xyz[row][column] = static_cast<float>(kToXyz[row][column]);
      job.to_rgb[column][row] = static_cast<float>(cofactor(row, column) / determinant);
    }
  }

  // Taylor's series of chroma^(1 - size / 128) around 64.
  double term = std::sqrt(chroma);
  for (int power = 0; power < 5; ++power) {
    job.chroma[4 - power] = static_cast<float>(term);
    term *= -portable::log(chroma) / 128 / (power + 1);
  }
  return job;
}

/// Lightness rises with luminance, so they have the same percentiles. A bin remembers its least
/// value, which makes them exact for pictures of few colours, where the stretch is steepest.
class Luminances {
 public:
  Luminances(Workspace& work, int bands, const float* decode)
      : work_(work), bands_(bands), bins_(work.scratch.values<Bin>(bands * kBins)) {
    for (int channel = 0; channel < 3; ++channel) {
      for (int level = 0; level < kLevels; ++level) {
        shares_[channel * kLevels + level] =
            static_cast<std::uint32_t>(kToXyz[1][channel] * decode[level] * kWhite);
      }
    }
  }

  void count(const Band& band, const Rows<std::uint8_t>& pixels) {
    Bin* bins = bins_ + band.index * kBins;
    std::fill_n(bins, kBins, Bin{0, UINT32_MAX});
    const int width = work_.width;
    std::uint32_t* values = band.scratch.rows<std::uint32_t>(1, 1, width).first;
    for (int y = band.begin; y < band.end; ++y) {
      work_.kernels.add_shares(shares_.data(), pixels[y], width, values);
      for (int x = 0; x < width; ++x) {
        const std::uint32_t value = values[x];
        Bin& bin = bins[value / kBinWidth];
        bin = {bin.count + 1, std::min(bin.least, value)};
      }
    }
  }

  std::array<double, 2> lightness_range(double tail) {
    for (int index = kBins; index < bands_ * kBins; ++index) {
      Bin& bin = bins_[index % kBins];
      bin = {bin.count + bins_[index].count, std::min(bin.least, bins_[index].least)};
    }
    const std::int64_t pixels = std::int64_t{work_.width} * work_.height;
    const auto range =
        trimmed_range(pixels, pixels, pixels, tail, [&](int bin) { return bins_[bin].count; });
    return {lightness(bins_[range[0]].least), lightness(bins_[range[1]].least)};
  }

 private:
  static constexpr std::uint32_t kWhite = 1U << 31;
  static constexpr std::uint32_t kBinWidth = 1U << 15;
  static constexpr int kBins = kWhite / kBinWidth + 1;

  struct Bin {
    std::uint32_t count;
    std::uint32_t least;
  };

  static double lightness(std::uint32_t luminance) {
    const double share = static_cast<double>(luminance) / kWhite;
    return share > 216.0 / 24389 ? 116 * portable::pow(share, 1.0 / 3) - 16 : share * 24389 / 27;
  }

  const Workspace& work_;
  int bands_;
  Bin* bins_;
  std::array<std::uint32_t, 3 * kLevels> shares_{};
};

}  // namespace

void stretch_histograms(Workspace& work, const EnhanceOptions& options) {
  work.split();
  const Channels<Curve> curves = channel_curves(work, options);
  const Bilateral bilateral(work, curves, options);
  LabJob job = lab_job(work.scratch, options.chroma);

  const int bands = work.band_count(8 * options.diameter);
  const auto smooth = work.scratch.rows<std::uint8_t>(work.height, 3, work.width);
  Luminances luminances(work, bands, job.decode);
  work.for_bands(bands, [&](const Band& band) {
    bilateral.filter(band, smooth);
    luminances.count(band, smooth);
  });

  const auto [lowest, highest] = luminances.lightness_range(options.lightness_tail);
  job.lowest = highest > lowest ? static_cast<float>(lowest) : 0;
  job.gain = highest > lowest ? static_cast<float>(100 / (highest - lowest)) : 1;
  work.for_bands(work.band_count(), [&](const Band& band) {
    const auto result = band.scratch.rows<std::uint8_t>(1, 3, work.width);
    for (int y = band.begin; y < band.end; ++y) {
      work.kernels.stretch_lab(job, smooth[y], work.width, result[0]);
      work.emit(y, result[0]);
    }
  });
}

}  // namespace yolo::enhance
