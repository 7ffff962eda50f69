#include "saliency/rules.hpp"

#include <algorithm>

namespace yolo::saliency {
namespace {

constexpr int kLongestSide = 800;  // Of the papers' level 0. Their pictures are 640x480.
constexpr int kTinySide = 100;

constexpr std::int64_t kSumRange = (1 << 14) - 1;
constexpr std::int64_t kSumFloor = (1 << 30) / 16;

}  // namespace

Scales::Scales(Size image, int levels) : picture(image) {
  const int finest_centre = (levels - 5) / 2;
  gap = levels - finest_centre - kCentres - 1;
  const auto longer = [](Size sides) { return std::max(sides.width, sides.height); };
  for (; longer(picture) <= kTinySide && doublings < kCentres - 1; ++doublings)
    picture = {2 * picture.width - 1, 2 * picture.height - 1};
  while (longer(size(0)) > kLongestSide >> finest_centre) ++halvings;
}

Size Scales::size(int level) const {
  const int shift = halvings + level;
  return {((picture.width - 1) >> shift) + 1, ((picture.height - 1) >> shift) + 1};
}

// The factor is (1 - m)^2, where m is the mean of the other peaks as a share of the highest.
void Contest::add(Tops tops, int floor, const std::array<Peaks, 2>& peaks) {
  Entry& entry = entries_.at(count_++);
  entry.range = std::max({tops.of_sign[0], tops.of_sign[1], floor});
  for (int sign = 0; sign < 2; ++sign) {
    const std::int64_t top = tops.of_sign[sign];
    const auto [count, sum] = peaks[sign];
    std::int64_t lead = count == 0 ? 0 : 1 << 15;
    if (count > 1) lead -= ((sum - top) << 15) / ((count - 1) * top);
    entry.factors[sign] = lead * lead;
  }
  factors_ += std::max(entry.factors[0], entry.factors[1]);
}

std::int64_t Contest::total() const { return std::max(factors_, kSumFloor); }

Weight Contest::weight(int entry) const {
  const auto& [range, factors] = entries_.at(entry);
  Weight weight{};
  while (range << weight.shift < 1 << 14) ++weight.shift;
  for (int sign = 0; sign < 2; ++sign) {
    weight.gains[sign] =
        static_cast<int>((factors[sign] * kSumRange << 15) / (total() * (range << weight.shift)));
  }
  return weight;
}

int Contest::floor() const { return static_cast<int>(kSumFloor * kSumRange / total()); }

}  // namespace yolo::saliency
