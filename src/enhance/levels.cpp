#include "enhance/levels.hpp"

namespace yolo::enhance {

Channels<Histogram> count_levels(const Workspace& work, Region region) {
  // Neighbours are often equal, and would wait for each other on one counter.
  constexpr int kCopies = 4;
  std::uint32_t counts[3][kCopies][kLevels + 8] = {};
  const int inside = std::min(region.right, work.width);
  for (int y = region.top; y < region.bottom; ++y) {
    const int row = mirror(y, work.height);
    const Channels<const std::uint8_t*> lines = {work.planes.line(row, 0), work.planes.line(row, 1),
                                                 work.planes.line(row, 2)};
    std::ptrdiff_t x = region.left;
    for (; x + kCopies <= inside; x += kCopies) {
      for (int copy = 0; copy < kCopies; ++copy) {
        for (int channel = 0; channel < 3; ++channel)
          ++counts[channel][copy][lines[channel][x + copy]];
      }
    }
    for (; x < region.right; ++x) {
      for (int channel = 0; channel < 3; ++channel)
        ++counts[channel][0][lines[channel][mirror(static_cast<int>(x), work.width)]];
    }
  }
  Channels<Histogram> histograms{};
  for (int channel = 0; channel < 3; ++channel) {
    for (const auto& copy : counts[channel]) {
      for (int level = 0; level < kLevels; ++level) histograms[channel][level] += copy[level];
    }
  }
  return histograms;
}

Histogram remap(const Histogram& histogram, const Curve& curve) {
  Histogram remapped{};
  for (int level = 0; level < kLevels; ++level) remapped[curve[level]] += histogram[level];
  return remapped;
}

Curve identity_curve() {
  return make_curve([](int level) { return level; });
}

Curve compose(const Curve& first, const Curve& second) {
  return make_curve([&](int level) { return second[first[level]]; });
}

Curve gamma_curve(double gamma, int peak) {
  return make_curve([&](int level) {
    if (level == 0) return 0.0;
    return level >= peak ? 255 : 255 * portable::pow(static_cast<double>(level) / peak, gamma);
  });
}

Curve balance_curve(double mean, double wanted) {
  if (mean == 0) return identity_curve();
  return make_curve([&](int level) { return level * (wanted / mean); });
}

}  // namespace yolo::enhance
