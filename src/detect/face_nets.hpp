// The networks of the face cascade, planned for the ways that it runs them.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "runtime/executor.hpp"

namespace yolo {

/// What a network says of one window or crop.
struct Verdict {
  const float* logits;     ///< For no face, and for a face.
  const float* shifts;     ///< Of the left, top, right and bottom edges, in sizes of the box.
  const float* landmarks;  ///< Five x and then five y, if the network has them.

  float score() const;
};

/// The verdicts of a run, by pixel of its outputs.
class Verdicts {
 public:
  explicit Verdicts(const Executor& executor, bool has_landmarks = false);

  Size size() const { return {logits_.width, logits_.height}; }
  Verdict operator[](std::ptrdiff_t pixel) const {
    const auto at = [&](const View& view) {
      return reinterpret_cast<const float*>(pixel_at(view, pixel));
    };
    return {at(logits_), at(shifts_), at(landmarks_)};
  }

 private:
  View logits_;
  View shifts_;
  View landmarks_;
};

/// The first network, which slides over pictures of any size.
class ProposalNet {
 public:
  static constexpr int kStride = 2;
  /// The most windows that one run scores. Larger levels go in tiles, which stay in cache.
  static constexpr Size kTile = {128, 96};

  ProposalNet(Graph graph, PlanOptions options);

  int side() const { return side_; }
  int windows_along(int pixels) const { return divide_up(pixels - side_, kStride) + 1; }
  int pixels_under(int windows) const { return side_ + (windows - 1) * kStride; }

  /// For one thread. It keeps the plans of recent sizes, which all read the net's packed weights.
  class Runner {
   public:
    explicit Runner(const ProposalNet& net) : net_(net), executor_(*net.plan_, 1) {}

    /// Where to write the pixels of the next run.
    float* input(Size size);
    Verdicts run();

   private:
    const ProposalNet& net_;
    std::map<std::pair<int, int>, std::unique_ptr<Plan>> plans_;
    Executor executor_;
  };

 private:
  int side_;
  Graph graph_;
  PlanOptions options_;
  std::unique_ptr<Plan> plan_;
};

/// A later network. Its convolutions take one crop at a time, which stays in cache. Its connected
/// layers, whose weights do not, take a batch.
class CropNet {
 public:
  static constexpr int kBatch = 32;

  CropNet(const Graph& graph, PlanOptions options, bool has_landmarks);

  Size size() const { return size_; }

  /// For one thread.
  class Runner {
   public:
    explicit Runner(const CropNet& net)
        : net_(net), front_(*net.front_, 1), back_(*net.backs_.rbegin()->second, 1) {}

    /// Up to kBatch crops, each of which `fill(index, pixels)` writes.
    Verdicts run(int count, const std::function<void(int, float*)>& fill);

   private:
    const CropNet& net_;
    Executor front_;
    Executor back_;
  };

 private:
  Size size_;
  bool has_landmarks_;
  int seam_;  // The last layer of the front.
  std::unique_ptr<Plan> front_;
  std::map<int, std::unique_ptr<Plan>> backs_;  // By the crops that they take.
};

struct FaceNets {
  ProposalNet proposal;
  std::array<CropNet, 2> later;
};

}  // namespace yolo
