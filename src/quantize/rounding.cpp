#include "quantize/rounding.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <numeric>
#include <random>

#include "base/numbers.hpp"
#include "reference/planes.hpp"
#include "runtime/operator.hpp"

namespace yolo {
namespace {

using Eigen::Index;

constexpr int kWindowsPerImage = 256;
constexpr Index kFiltersAtOnce = 64;  // Few enough that their errors stay in cache.

// With moments = L D L', the output's error is the sum over j of D[j] times the square of
// (errors * L)[j]. Going from the last column to the first, each rounding keeps its term small.
void round_block(const Eigen::MatrixXf& moments, const Eigen::Ref<const WeightMatrix>& steps,
                 float limit, Eigen::Ref<WeightMatrix> weights) {
  const Index size = moments.rows();
  std::vector<Index> order(size);  // The strongest inputs go first, while others can make up.
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return moments(a, a) < moments(b, b); });
  const Eigen::MatrixXf sorted = Eigen::MatrixXf::NullaryExpr(
      size, size, [&](Index row, Index column) { return moments(order[row], order[column]); });
  const Eigen::MatrixXf factor = sorted.llt().matrixL();

  for (Index first = 0; first < weights.rows(); first += kFiltersAtOnce) {
    auto filters = weights.middleRows(first, std::min(kFiltersAtOnce, weights.rows() - first));
    Eigen::MatrixXf errors(filters.rows(), size);
    for (Index at = size - 1, done = 0; at >= 0; --at, ++done) {
      const Eigen::ArrayXf exact = filters.col(order[at]);
      const Eigen::ArrayXf step = steps.col(order[at]).segment(first, filters.rows());
      const Eigen::ArrayXf owed =
          errors.rightCols(done) * factor.col(at).tail(done) / factor(at, at);
      filters.col(order[at]) = round_to_steps(exact + owed, step, limit);
      errors.col(at) = exact - filters.col(order[at]);
    }
  }
}

int filter_length(const Graph& graph, int layer) {
  return static_cast<int>(graph.weight_count(layer) / graph.shape_of(layer).channels);
}

}  // namespace

WindowMoments::WindowMoments(const Graph& graph, int layer, int block_size)
    : output_(graph.shape_of(layer)) {
  const Convolution& conv = *graph.layers[layer].as<Convolution>();
  window_ = conv.window;
  group_channels_ = graph.shape_of(graph.layers[layer].inputs.front()).channels / conv.groups;
  group_filters_ = conv.filters / conv.groups;
  const int length = filter_length(graph, layer);
  for (int group = 0; group < conv.groups; ++group) {
    for (int first = 0; first < length; first += block_size) {
      const int size = std::min(block_size, length - first);
      blocks_.push_back({group, first, Eigen::MatrixXf::Zero(size, size)});
    }
  }
}

std::size_t WindowMoments::bytes(const Graph& graph, int layer, int block_size) {
  const int length = filter_length(graph, layer);
  return sizeof(float) * graph.layers[layer].as<Convolution>()->groups * length *
         std::min(length, block_size);
}

int WindowMoments::channel_of(const Block& block, Index column) const {
  return block.group * group_channels_ +
         static_cast<int>(block.first + column) / (window_.y.size * window_.x.size);
}

void WindowMoments::add(const View& input, ThreadPool& pool) {
  // One window from each of equal stretches of the output.
  const auto pixels = static_cast<std::int64_t>(output_.pixels());
  const auto count = static_cast<int>(std::min<std::int64_t>(pixels, kWindowsPerImage));
  const int taps = window_.y.size * window_.x.size;
  std::minstd_rand random(samples_ + 1);
  std::vector<const float*> sources;  // [window][tap]; none for padding.
  for (int sample = 0; sample < count; ++sample) {
    const auto pixel =
        static_cast<int>((sample * pixels + static_cast<std::int64_t>(random()) % pixels) / count);
    for (int tap = 0; tap < taps; ++tap) {
      const int y = reference::tap_position(window_.y, pixel / output_.width, tap / window_.x.size);
      const int x = reference::tap_position(window_.x, pixel % output_.width, tap % window_.x.size);
      const bool real = y >= 0 && y < input.height && x >= 0 && x < input.width;
      sources.push_back(real ? reinterpret_cast<const float*>(pixel_at(input, y * input.width + x))
                             : nullptr);
    }
  }
  samples_ += count;

  pool.run(static_cast<int>(blocks_.size()), [&](int index, int /*thread*/) {
    Block& block = blocks_[index];
    Eigen::MatrixXf windows(count, block.products.rows());
    for (Index column = 0; column < windows.cols(); ++column) {
      const int channel = channel_of(block, column);
      const float* const* source = &sources[(block.first + column) % taps];
      for (int sample = 0; sample < count; ++sample) {
        const float* pixel = source[sample * taps];
        windows(sample, column) = pixel != nullptr ? pixel[channel] : 0;
      }
    }
    block.products.selfadjointView<Eigen::Lower>().rankUpdate(windows.transpose());
  });
}

WeightMatrix WindowMoments::round(WeightMatrix weights, const WeightMatrix& steps,
                                  const std::vector<float>& scales, float limit,
                                  ThreadPool& pool) const {
  pool.run(static_cast<int>(blocks_.size()), [&](int index, int /*thread*/) {
    const Block& block = blocks_[index];
    const Index size = block.products.rows();
    const Eigen::VectorXf gains = Eigen::VectorXf::NullaryExpr(
        size, [&](Index column) { return 1 / scales[channel_of(block, column)]; });
    Eigen::MatrixXf moments = block.products.selfadjointView<Eigen::Lower>();
    moments = gains.asDiagonal() * moments * gains.asDiagonal() / static_cast<float>(samples_);
    // The fewer the samples, the less their correlations are to be trusted.
    const float doubt = 0.01F + 0.1F * static_cast<float>(size) / static_cast<float>(samples_);
    moments.diagonal().array() += doubt * moments.diagonal().mean() + 1.F / 12;
    const Index top = Index{block.group} * group_filters_;
    round_block(moments, steps.block(top, block.first, group_filters_, size), limit,
                weights.block(top, block.first, group_filters_, size));
  });
  return weights;
}

}  // namespace yolo
