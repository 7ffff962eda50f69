#include "quantize/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/numbers.hpp"
#include "runtime/operator.hpp"

namespace yolo {
namespace {

constexpr int kDroppedBits = 20;
constexpr int kFirstBin = (127 - 12) * 8;
constexpr int kTaskChannels = 16;

std::uint32_t bits_of(float value) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, &value, sizeof(bits));
  return bits;
}

int bin_of(std::uint32_t bits, int bins) {
  return std::clamp(static_cast<int>(bits << 1 >> (kDroppedBits + 1)) - kFirstBin, 0, bins - 1);
}

float middle_of(int bin) {
  const std::uint32_t bits = (2 * (bin + kFirstBin) + 1) << (kDroppedBits - 1);
  float middle = 0;
  std::memcpy(&middle, &bits, sizeof(middle));
  return middle;
}

}  // namespace

void Tail::count(std::uint32_t float_bits) {
  ++bins_[bin_of(float_bits, static_cast<int>(bins_.size()))];
}

void Tail::end_image(float largest_size) {
  runner_up_ = std::max(runner_up_, std::min(largest_, largest_size));
  largest_ = std::max(largest_, largest_size);
}

// The highest bin in use counts as the largest value, which also covers sizes beyond the bins.
double Tail::clipping(double limit) const {
  double error = 0;
  int bin = bin_of(bits_of(largest_), static_cast<int>(bins_.size()));
  for (double size = largest_; bin >= 0 && size > limit;) {
    error += static_cast<double>(bins_[bin]) * (size - limit) * (size - limit);
    size = middle_of(--bin);
  }
  return error;
}

// A value below half a step is its own error. The first bin is mostly zeros.
double Tail::rounding(double step) const {
  double error = 0;
  for (int bin = 1; bin < static_cast<int>(bins_.size()); ++bin) {
    const double size = middle_of(bin);
    error += static_cast<double>(bins_[bin]) * (size < step / 2 ? size * size : step * step / 12);
  }
  return error;
}

double TensorStatistics::variance(int channel) const {
  const double squares = tail(channel, kAbove).clipping(0) + tail(channel, kBelow).clipping(0);
  return std::max(squares / count() - mean(channel) * mean(channel), 0.0);
}

void TensorStatistics::add(const View& view, ThreadPool& pool) {
  const int pixels = view.height * view.width;
  count_ += pixels;
  pool.run(divide_up(view.channels, kTaskChannels), [&](int task, int /*thread*/) {
    const int first = task * kTaskChannels;
    const int count = std::min(kTaskChannels, view.channels - first);
    std::array<float, kTaskChannels> lowest{};
    std::array<float, kTaskChannels> highest{};
    std::array<double, kTaskChannels> totals{};
    for (int pixel = 0; pixel < pixels; ++pixel) {
      const float* values = reinterpret_cast<const float*>(pixel_at(view, pixel)) + first;
      for (int at = 0; at < count; ++at) {
        lowest[at] = std::min(lowest[at], values[at]);
        highest[at] = std::max(highest[at], values[at]);
        totals[at] += values[at];
      }
      for (int at = 0; at < count; ++at) {
        const std::uint32_t bits = bits_of(values[at]);
        tails_[first + at][bits >> 31].count(bits);
      }
    }
    for (int at = 0; at < count; ++at) {
      tails_[first + at][kAbove].end_image(highest[at]);
      tails_[first + at][kBelow].end_image(-lowest[at]);
      totals_[first + at] += totals[at];
    }
  });
}

Interval TensorStatistics::extremes() const {
  Interval all;
  for (int channel = 0; channel < static_cast<int>(tails_.size()); ++channel)
    all = hull(all, extremes(channel));
  return all;
}

bool TensorStatistics::is_finite() const {
  return std::all_of(totals_.begin(), totals_.end(),
                     [](double total) { return std::isfinite(total); });
}

}  // namespace yolo
