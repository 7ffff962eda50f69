// Saliency on the tuned kernels, with the bits of `reference_map`.
#pragma once

#include <array>
#include <vector>

#include "base/system.hpp"
#include "base/thread_pool.hpp"
#include "saliency/rules.hpp"
#include "yolo/image.hpp"

namespace yolo::saliency {

/// Allocates only for a picture that needs more memory than any before it.
class Pipeline {
 public:
  Pipeline(const RowKernels& kernels, int threads);

  /// The picture has the size `scales.picture`, and a stride. The map is valid until the next run.
  Plane run(const ImageView& picture, const Scales& scales);

 private:
  static constexpr int kTaps = 5;
  static constexpr int kChannels = 2 + kAngles;  // Intensity, colour, and each angle.

  using Pyramid = std::array<Plane, kMaxDepth>;

  // The latest rows of a level that lies between the picture and level 0.
  struct Ring {
    std::uint8_t* rows;
    std::size_t pitch;
    int next;  // The first row that is not made yet.

    std::uint8_t* row(int y) const { return rows + y % kTaps * pitch; }
  };
  // One thread's.
  struct Scratch {
    Lines lines;
    std::array<Ring, 32> pixels;  // By the number of halvings.
    std::array<Ring, 3> colours;
    std::array<std::array<Plane, kMaxTerms>, kCentres> contrasts;
    Pyramid surrounds;
    std::array<Plane, kCentres - 1> sums;
  };
  struct Sum {
    Plane plane;
    int top;
    int floor;
  };

  void prepare(const Scales& scales);
  std::size_t lay_out(std::byte* memory);

  const std::uint8_t* pixel_row(int halvings, int y, Scratch& scratch) const;
  void split_row(int halvings, int y, std::array<std::int16_t*, 3> to, Scratch& scratch) const;
  void make_colours(int first, int end, Scratch& scratch) const;
  void halve(const Plane& from, const Plane& to, const Scratch& scratch) const;
  void make_pyramid(int feature, const Scratch& scratch) const;
  void enter(Contest& contest, const Plane& map, Tops tops, int floor) const;
  void sum_channel(int channel, const Scratch& scratch);
  template <std::size_t Count>
  void combine(const std::array<const Sum*, Count>& parts, Sum& sum) const;

  const RowKernels& kernels_;
  ThreadPool pool_;
  ImageView picture_;
  Scales scales_;

  Pages memory_;
  std::size_t capacity_ = 0;
  std::array<Plane, 3> colours_{};
  std::array<Pyramid, kFeatures> pyramids_{};
  std::array<Sum, kChannels> channels_{};
  Sum orientation_{};
  Sum map_{};
  std::vector<Scratch> scratch_;
};

}  // namespace yolo::saliency
