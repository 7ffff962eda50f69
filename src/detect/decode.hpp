#pragma once

#include <vector>

#include "detect/candidate.hpp"
#include "graph/graph.hpp"
#include "kernels/kernels.hpp"

namespace yolo {

/// A raw value at or below this cannot give `probability`, so most need no exponential.
float raw_floor(bool logistic, float probability);

/// Turns raw heads into candidates. It keeps its buffers from one picture to the next.
class HeadDecoder {
 public:
  /// Appends each class of each box whose score is above `threshold`. `picture` is
  /// the part of the network's input that the image was scaled to.
  void decode(const Head& head, const View& raw, Size network, Size picture, float threshold,
              std::vector<Candidate>& candidates);

 private:
  std::vector<float> softmax_;
  std::vector<float> flat_;
};

}  // namespace yolo
