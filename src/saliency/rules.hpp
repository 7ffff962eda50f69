// The model's scalar part, which the reference and the tuned pipeline share.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/saliency_jobs.hpp"
#include "yolo/tensor.hpp"

namespace yolo::saliency {

constexpr int kCentres = 3;
constexpr int kMaxDepth = 7;
constexpr int kAngles = 4;

/// Features, in this order, each with a pyramid.
enum Feature { kIntensity, kRedGreen, kBlueYellow, kFirstAngle, kFeatures = kFirstAngle + kAngles };

/// Where a picture lies in the pyramid. Levels count from the finest centre.
struct Scales {
  int doublings = 0;  ///< Of a tiny picture, before anything else.
  Size picture;       ///< After those.
  int halvings = 0;   ///< From there to level 0.
  int gap = 0;        ///< A centre's surrounds are this many levels coarser, and one more.

  Scales() = default;
  /// `levels` counts as the papers do, from a picture's own.
  Scales(Size image, int levels);

  int depth() const { return kCentres + gap + 1; }
  /// A negative level is one on the way from the picture.
  Size size(int level) const;
  /// The image's pixels from one value of the map to the next.
  int step() const { return 1 << (halvings + kCentres - 1 - doublings); }
};

/// Colour means nothing at this intensity or below.
inline int dark_limit(int highest_intensity) { return highest_intensity / 10; }

/// Maps that are normalised and summed. One with a lone peak outweighs one with many alike.
class Contest {
 public:
  /// A feature map that stays below this, about 2 grey levels, is not stretched to the full range.
  static constexpr int kFeatureFloor = 192;

  /// `find_peaks(negative, threshold)` gives the map's local maxima, or those of its negative.
  template <class FindPeaks>
  void enter(Tops tops, int floor, const FindPeaks& find_peaks) {
    std::array<Peaks, 2> peaks{};
    for (int sign = 0; sign < 2; ++sign) {
      if (tops.of_sign[sign] > 0) peaks[sign] = find_peaks(sign == 1, tops.of_sign[sign] / 10);
    }
    add(tops, floor, peaks);
  }

  // Once all have entered:
  /// In a sum that cannot pass 2^14, however small all the factors are.
  Weight weight(int entry) const;
  /// The sum's own floor: a sixteenth of one map at its full weight.
  int floor() const;

 private:
  struct Entry {
    int range;
    std::array<std::int64_t, 2> factors;  // For each sign, with 30 bits below the point.
  };

  void add(Tops tops, int floor, const std::array<Peaks, 2>& peaks);
  std::int64_t total() const;

  std::array<Entry, std::size_t{4} * kCentres> entries_{};
  int count_ = 0;
  std::int64_t factors_ = 0;
};

}  // namespace yolo::saliency
