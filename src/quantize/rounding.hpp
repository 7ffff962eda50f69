// Rounding a convolution's weights so that their errors cancel in its output.
#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <vector>

#include "base/thread_pool.hpp"
#include "graph/graph.hpp"
#include "kernels/kernels.hpp"

namespace yolo {

/// A row for each filter.
using WeightMatrix = Eigen::Array<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// The nearest multiples of `steps` that are at most `limit` in size.
template <class Values, class Steps>
Steps round_to_steps(const Values& values, const Steps& steps, float limit) {
  const auto most = (limit / steps).floor();
  return (values / steps).round().min(most).max(-most) * steps;
}

/// How the values under a convolution's window vary together. Only blocks along the diagonal of
/// that matrix are kept, which bounds memory and needs fewer pictures.
class WindowMoments {
 public:
  WindowMoments(const Graph& graph, int layer, int block_size);

  static std::size_t bytes(const Graph& graph, int layer, int block_size);

  /// Takes in a sample of the windows of a float input.
  void add(const View& input, ThreadPool& pool);

  /// Rounds weights as `round_to_steps` does, one input at a time, and moves the rest to make up
  /// for each error (GPTQ, Frantar et al. 2022). The weights are for inputs in units of `scales`.
  WeightMatrix round(WeightMatrix weights, const WeightMatrix& steps,
                     const std::vector<float>& scales, float limit, ThreadPool& pool) const;

 private:
  struct Block {
    int group;
    int first;  // Along a filter.
    Eigen::MatrixXf products;
  };

  int channel_of(const Block& block, Eigen::Index column) const;

  Window window_;
  Shape output_;
  int group_channels_;
  int group_filters_;
  std::vector<Block> blocks_;
  std::uint64_t samples_ = 0;
};

}  // namespace yolo
