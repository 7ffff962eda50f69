// OpenCV's bilateral filter: a round window, mirrored edges, and one weight for all three channels.
#pragma once

#include "enhance/levels.hpp"
#include "enhance/workspace.hpp"

namespace yolo::enhance {

/// Two pixels weigh each other alike, so each pair's weight is found once, and used twice.
class Bilateral {
 public:
  /// It filters the planes as the curves change them.
  Bilateral(Workspace& work, const Channels<Curve>& curves, const EnhanceOptions& options);

  void filter(const Band& band, const Rows<std::uint8_t>& to) const;

 private:
  /// To a neighbour that comes later in the picture.
  struct Offset {
    int down;
    int across;
    float weight;
  };

  void load(int y, const Rows<std::uint8_t>& bytes, const Rows<float>& floats, int slot) const;

  const Workspace& work_;
  const Channels<Curve>& curves_;
  int radius_;
  float* colour_weights_;
  Offset* offsets_;
  int offset_count_ = 0;
};

}  // namespace yolo::enhance
