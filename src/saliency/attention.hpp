// From the model's map to what users see: fixations, a picture-sized map, and an overlay.
#pragma once

#include <vector>

#include "image/resize.hpp"
#include "kernels/saliency_jobs.hpp"
#include "yolo/saliency.hpp"

namespace yolo::saliency {

/// Winner takes all, with inhibition of return: the highest peaks that lie apart. The map has a
/// value every `step` pixels.
void find_fixations(const Plane& map, int step, Size image, int count,
                    std::vector<Fixation>& fixations);

/// Scales a map so that its highest value is 255.
void to_levels(const Plane& map, std::vector<std::uint8_t>& levels);

/// Puts `step - 1` pixels between each two of a picture's.
class Magnifier {
 public:
  /// Writes grey or RGB. Where `size` reaches past the last pixel, that repeats.
  void magnify(const ImageView& from, int step, Size size, int channels, std::uint8_t* to);

 private:
  Resizer resizer_;
  std::vector<float> tile_;
};

/// Dims an RGBA image where the map is low, tints it where that is high, and marks the fixations.
void draw_attention(Image& image, const ImageView& map, const std::vector<Fixation>& fixations);

}  // namespace yolo::saliency
