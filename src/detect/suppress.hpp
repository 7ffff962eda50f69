#pragma once

#include <optional>
#include <vector>

#include "detect/candidate.hpp"

namespace yolo {

struct Suppression {
  float limit;
  /// If set, the measure is IoU minus this power of (centre distance / enclosing diagonal) squared.
  std::optional<float> distance_power = std::nullopt;
  bool over_smaller = false;  ///< The measure is the shared area over the smaller box's.
};

/// Files boxes by the cells of the picture that they touch, so that a box meets only its
/// neighbours.
class SurvivorGrid {
 public:
  /// Empties it, and suits it to about this many boxes.
  void reset(std::size_t boxes);

  /// Adds a box, unless the rule drops it for one that is there.
  bool admit(const RelativeBox& box, const Suppression& rule);

 private:
  int side_ = 0;
  std::vector<std::vector<RelativeBox>> cells_;
};

/// Within each class, drops every box that overlaps a better survivor by more than the limit.
/// Leaves the survivors best first. A grid makes it quick for thousands of boxes of a class.
void suppress(std::vector<Candidate>& candidates, const Suppression& rule,
              SurvivorGrid* grid = nullptr);

}  // namespace yolo
