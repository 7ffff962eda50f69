#include "detect/suppress.hpp"

#include <algorithm>
#include <cmath>

#include "base/numbers.hpp"

namespace yolo {
namespace {

struct Extents {
  float shared;
  float enclosing;
};

Extents extents(float a, float a_size, float b, float b_size) {
  const float a_low = a - a_size / 2;
  const float b_low = b - b_size / 2;
  const float a_high = a + a_size / 2;
  const float b_high = b + b_size / 2;
  return {std::min(a_high, b_high) - std::max(a_low, b_low),
          std::max(a_high, b_high) - std::min(a_low, b_low)};
}

bool overlaps(const RelativeBox& a, const RelativeBox& b, const Suppression& rule) {
  const Extents x = extents(a.x, a.width, b.x, b.width);
  if (x.shared <= 0) return false;
  const Extents y = extents(a.y, a.height, b.y, b.height);
  if (y.shared <= 0) return false;
  const float shared = x.shared * y.shared;
  if (rule.over_smaller)
    return shared / std::min(a.width * a.height, b.width * b.height) > rule.limit;
  const float iou = shared / (a.width * a.height + b.width * b.height - shared);
  if (iou <= rule.limit || !rule.distance_power) return iou > rule.limit;
  const float distance = (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
  const float diagonal = x.enclosing * x.enclosing + y.enclosing * y.enclosing;
  return iou - portable::pow(distance / diagonal, *rule.distance_power) > rule.limit;
}

}  // namespace

void SurvivorGrid::reset(std::size_t boxes) {
  side_ = 1 + static_cast<int>(std::sqrt(static_cast<double>(boxes)) / 3);
  const auto count = static_cast<std::size_t>(side_) * side_;
  if (cells_.size() < count) cells_.resize(count);
  for (std::size_t cell = 0; cell < count; ++cell) cells_[cell].clear();
}

bool SurvivorGrid::admit(const RelativeBox& box, const Suppression& rule) {
  const auto cell_at = [&](float place) {
    return std::min(static_cast<int>(std::clamp(place, 0.F, 1.F) * static_cast<float>(side_)),
                    side_ - 1);
  };
  const int left = cell_at(box.x - box.width / 2);
  const int right = cell_at(box.x + box.width / 2);
  const int top = cell_at(box.y - box.height / 2);
  const int bottom = cell_at(box.y + box.height / 2);
  for (int y = top; y <= bottom; ++y) {
    for (int x = left; x <= right; ++x) {
      for (const RelativeBox& rival : cells_[y * side_ + x]) {
        if (overlaps(rival, box, rule)) return false;
      }
    }
  }
  for (int y = top; y <= bottom; ++y) {
    for (int x = left; x <= right; ++x) cells_[y * side_ + x].push_back(box);
  }
  return true;
}

void suppress(std::vector<Candidate>& candidates, const Suppression& rule, SurvivorGrid* grid) {
  std::sort(candidates.begin(), candidates.end(), [](const Candidate& a, const Candidate& b) {
    return a.class_id != b.class_id ? a.class_id < b.class_id : better(a, b);
  });
  auto kept = candidates.begin();
  for (auto next = candidates.begin(); next != candidates.end();) {
    const auto end = std::partition_point(
        next, candidates.end(),
        [id = next->class_id](const Candidate& other) { return other.class_id == id; });
    if (grid != nullptr) grid->reset(end - next);
    const auto rivals = kept;  // The survivors of this class lie from here to `kept`.
    const auto survives = [&](const RelativeBox& box) {
      if (grid != nullptr) return grid->admit(box, rule);
      return std::none_of(rivals, kept,
                          [&](const Candidate& rival) { return overlaps(rival.box, box, rule); });
    };
    for (; next != end; ++next) {
      // Rounding can put the IoU of equal boxes above 1, where nothing should be dropped.
      if (rule.limit >= 1 || survives(next->box)) *kept++ = *next;
    }
  }
  candidates.erase(kept, candidates.end());
  std::sort(candidates.begin(), candidates.end(), better);
}

}  // namespace yolo
