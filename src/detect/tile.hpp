// Finds small objects in a large picture, by looking at it piece by piece.
#pragma once

#include <vector>

#include "image/region.hpp"
#include "yolo/session.hpp"

namespace yolo {

constexpr float kMinTileOverlap = 0.1F;
constexpr float kMaxTileOverlap = 0.9F;

using Tile = Region;

/// Joins what the tiles of a picture show into one box for each object.
class Tiler {
 public:
  /// Starts a picture. Gives overlapping tiles of the size asked for, then ever larger ones for
  /// the objects that those cut, and last the whole picture.
  const std::vector<Tile>& plan(Size image, Size network, const DetectOptions& options);

  /// `found` is in the tile's own pixels, and not clipped.
  void add(const Tile& tile, const std::vector<Detection>& found);

  /// Best first. The next call reuses the result.
  const std::vector<Detection>& join(const DetectOptions& options);

 private:
  struct Sighting {
    Detection detection;
    Box view;   // What could be seen.
    int order;  // Breaks ties.
    int tile;
    bool cut;      // It reaches an edge of the view that is not the picture's.
    float widest;  // The area of the largest tile that saw it.
  };

  bool is_cut(const Box& box, const Box& view) const;
  bool are_one(const Sighting& a, const Sighting& b, float limit) const;
  bool is_detail_of(const Sighting& part, const Sighting& whole) const;
  void doubt_details(float threshold);
  void complete(Sighting& kept, const Sighting& other) const;

  Size image_;
  int tiles_added_ = 0;
  std::vector<Tile> tiles_;
  std::vector<Sighting> sightings_;
  std::vector<Detection> detections_;
};

}  // namespace yolo
