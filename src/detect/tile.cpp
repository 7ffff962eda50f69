#include "detect/tile.hpp"

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <utility>

#include "base/numbers.hpp"
#include "base/text.hpp"
#include "yolo/error.hpp"

namespace yolo {
namespace {

constexpr int kMaxTiles = 1 << 16;
constexpr float kMostOfBox = 0.7F;

// Tiles spread evenly along one side, with at least the overlap asked for.
struct TileAxis {
  int side;
  int length;
  int count;

  TileAxis(int image_side, std::int64_t wanted, float overlap)
      : side(image_side), length(static_cast<int>(std::min<std::int64_t>(wanted, side))) {
    const auto step = std::max(1, length - static_cast<int>(overlap * static_cast<float>(length)));
    count = 1 + static_cast<int>(divide_up<std::int64_t>(side - length, step));
  }
  int start(int index) const {
    return index == 0 ? 0 : static_cast<int>(std::int64_t{side - length} * index / (count - 1));
  }
};

Box common_part(const Box& a, const Box& b) {
  return {std::max(a.x_min, b.x_min), std::max(a.y_min, b.y_min), std::min(a.x_max, b.x_max),
          std::min(a.y_max, b.y_max)};
}

Box around_both(const Box& a, const Box& b) {
  return {std::min(a.x_min, b.x_min), std::min(a.y_min, b.y_min), std::max(a.x_max, b.x_max),
          std::max(a.y_max, b.y_max)};
}

float area_of(const Box& box) {
  return std::max(box.x_max - box.x_min, 0.F) * std::max(box.y_max - box.y_min, 0.F);
}

}  // namespace

const std::vector<Tile>& Tiler::plan(Size image, Size network, const DetectOptions& options) {
  const Size smallest = options.tile_size.value_or(network);
  if (smallest.width < 1 || smallest.height < 1) throw Error("a tile must not be empty");
  if (!(options.tile_overlap >= kMinTileOverlap && options.tile_overlap <= kMaxTileOverlap))
    throw Error(text("tiles must overlap by ", kMinTileOverlap, " to ", kMaxTileOverlap));
  if (image.width < 1 || image.height < 1) throw Error("the image is empty");
  image_ = image;
  tiles_added_ = 0;
  tiles_.clear();
  sightings_.clear();
  for (std::int64_t scale = 1;; scale *= 2) {
    const TileAxis across(image.width, scale * smallest.width, options.tile_overlap);
    const TileAxis down(image.height, scale * smallest.height, options.tile_overlap);
    if (std::int64_t{across.count} * down.count > kMaxTiles)
      throw Error(text("would need more than ", kMaxTiles, " tiles; make them larger"));
    for (int row = 0; row < down.count; ++row) {
      for (int column = 0; column < across.count; ++column)
        tiles_.push_back({across.start(column), down.start(row), across.length, down.length});
    }
    if (across.count * down.count == 1) return tiles_;
  }
}

void Tiler::add(const Tile& tile, const std::vector<Detection>& found) {
  const auto x = static_cast<float>(tile.x);
  const auto y = static_cast<float>(tile.y);
  const Box view{x, y, x + static_cast<float>(tile.width), y + static_cast<float>(tile.height)};
  for (Detection detection : found) {
    Box& box = detection.box;
    box = {box.x_min + x, box.y_min + y, box.x_max + x, box.y_max + y};
    sightings_.push_back({detection, view, static_cast<int>(sightings_.size()), tiles_added_,
                          is_cut(box, view), area_of(view)});
  }
  ++tiles_added_;
}

// A network's box stops short of the edge that cuts its object, hence the margin.
bool Tiler::is_cut(const Box& box, const Box& view) const {
  const auto cut = [](float low, float high, float first, float last, int side) {
    const float margin = 0.1F * (high - low) + 0.01F * (last - first);
    return (first > 0 && low < first + margin) ||
           (last < static_cast<float>(side) && high > last - margin);
  };
  return cut(box.x_min, box.x_max, view.x_min, view.x_max, image_.width) ||
         cut(box.y_min, box.y_max, view.y_min, view.y_max, image_.height);
}

// Two tiles can agree only about the part of the picture that both see.
bool Tiler::are_one(const Sighting& a, const Sighting& b, float limit) const {
  const Box both = common_part(a.detection.box, b.detection.box);
  if (a.tile == b.tile || area_of(both) == 0) return false;
  const Box view = common_part(a.view, b.view);
  const auto seen = [&](const Box& box) { return area_of(common_part(box, view)); };
  const float shared = seen(both);
  const auto is_piece_of = [&](const Sighting& piece, const Sighting& whole) {
    return piece.cut && is_cut(whole.detection.box, piece.view) &&
           shared > kMostOfBox * area_of(common_part(piece.detection.box, piece.view));
  };
  return shared > limit * (seen(a.detection.box) + seen(b.detection.box) - shared) ||
         is_piece_of(a, b) || is_piece_of(b, a);
}

// To a tile that sees only some of a fish, a fin may pass for one. A second fish would have shown
// in the wider view too, unless it is much smaller.
bool Tiler::is_detail_of(const Sighting& part, const Sighting& whole) const {
  constexpr float kSmallest = 0.05F;
  const Box& large = whole.detection.box;
  const float area = area_of(part.detection.box);
  return !whole.cut && part.widest < whole.widest && is_cut(large, part.view) &&
         area > kSmallest * area_of(large) &&
         area_of(common_part(part.detection.box, large)) > kMostOfBox * area;
}

// A detail is an object only if the better box around it is none. The order is by class and score.
void Tiler::doubt_details(float threshold) {
  for (auto rivals = sightings_.begin(), part = rivals; part != sightings_.end(); ++part) {
    if (rivals->detection.class_id != part->detection.class_id) rivals = part;
    const auto whole = std::find_if(
        rivals, part, [&](const Sighting& rival) { return is_detail_of(*part, rival); });
    if (whole == part) continue;
    part->detection.score *= 1 - whole->detection.score;
    part->cut |= part->detection.score <= threshold;  // It goes with the other pieces.
  }
}

// The better sighting keeps its score, and its box too unless that is cut.
void Tiler::complete(Sighting& kept, const Sighting& other) const {
  kept.widest = std::max(kept.widest, other.widest);
  if (!kept.cut) return;
  Box& box = kept.detection.box;
  box = other.cut ? around_both(box, other.detection.box) : other.detection.box;
  kept.view = other.cut ? around_both(kept.view, other.view) : other.view;
  kept.tile = other.tile;
  kept.cut = is_cut(box, kept.view);
}

const std::vector<Detection>& Tiler::join(const DetectOptions& options) {
  const auto is_better = [](const Sighting& a, const Sighting& b) {
    return std::tie(b.detection.score, a.order) < std::tie(a.detection.score, b.order);
  };
  std::sort(sightings_.begin(), sightings_.end(), [&](const Sighting& a, const Sighting& b) {
    const int classes_apart = a.detection.class_id - b.detection.class_id;
    return classes_apart != 0 ? classes_apart < 0 : is_better(a, b);
  });
  // A box that has grown may take in one that it did not before.
  for (std::size_t before = 0; std::exchange(before, sightings_.size()) != sightings_.size();) {
    auto rivals = sightings_.begin();  // The survivors of this class lie from here to `kept`.
    auto kept = sightings_.begin();
    for (const Sighting& sighting : sightings_) {
      if (rivals->detection.class_id != sighting.detection.class_id) rivals = kept;
      const auto same = std::find_if(rivals, kept, [&](const Sighting& rival) {
        return are_one(rival, sighting, options.nms);
      });
      if (same == kept) {
        *kept++ = sighting;
      } else {
        complete(*same, sighting);
      }
    }
    sightings_.erase(kept, sightings_.end());
  }

  doubt_details(options.threshold);
  std::sort(sightings_.begin(), sightings_.end(), is_better);
  const auto within = [&](float edge, int side) {
    return options.clip ? std::clamp(edge, 0.F, static_cast<float>(side)) : edge;
  };
  detections_.clear();
  for (const Sighting& sighting : sightings_) {
    if (sighting.cut) continue;  // The tiles that had a better view of it saw nothing.
    Box& box = detections_.emplace_back(sighting.detection).box;
    box = {within(box.x_min, image_.width), within(box.y_min, image_.height),
           within(box.x_max, image_.width), within(box.y_max, image_.height)};
  }
  return detections_;
}

}  // namespace yolo
