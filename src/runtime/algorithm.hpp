// Which algorithms can compute a convolution, and what each would cost.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "graph/graph.hpp"
#include "kernels/kernels.hpp"

namespace yolo {

enum class Algorithm { kDirect, kStem, kDepthwise, kWinograd, kPointwise };

/// Where costs are equal, the earlier wins.
inline constexpr std::array kAlgorithms = {Algorithm::kDepthwise, Algorithm::kStem,
                                           Algorithm::kPointwise, Algorithm::kDirect,
                                           Algorithm::kWinograd};

constexpr std::ptrdiff_t kWordBytes = 4;
/// The least that a task of Winograd takes, if it has to transform the weights too.
constexpr int kLowMemoryTiles = 16;

/// Winograd is exact on a filter whose weights' sizes add up to less. Its sums come out times 64 in
/// 32 bits, from inputs of at most 128 in size.
constexpr int kWinogradSizes = 1 << 18;

/// Whether each window is one pixel that is not padding.
bool is_single_pixel(const Window& window);
bool suits_winograd(const Window& window);
bool is_depthwise(const Convolution& conv, const Shape& input);

/// A convolution of a graph, with the pool that may have been fused into it.
struct ConvolutionSpec {
  ConvolutionSpec(const Graph& owner, int index, bool pooled, const KernelSet& set);

  const Graph& graph;
  int layer;
  bool pool;
  const KernelSet& kernels;
  const Convolution& conv;
  const Shape& input;
  const Shape& output;  ///< Before pooling.
  const Format& input_format;
  const IntegerLayer* integers;
  bool low_memory = false;   ///< Winograd transforms its weights as it runs.
  bool has_factors = false;  ///< The kernels and the weights allow what graph/pairs.hpp describes.

  /// For integers, by filter: the sum of the weights' sizes, their plain sum, and the bias less
  /// what the zero points add to a sum of values as tensors hold them.
  struct Sums {
    std::int64_t sizes;
    std::int64_t weights;
    std::int64_t bias;
  };
  std::vector<Sums> sums;

  /// Whether no sum can leave 32 bits, whatever the input.
  bool sums_fit() const;
};

/// The sizes of one group's work. Along a filter, weights come in runs of taps whose operands lie
/// together, [tap][channel], each filled up to whole words.
struct Extents {
  Extents(const ConvolutionSpec& spec, Algorithm algorithm);

  ConvolutionKernel kernel;
  int word_values;
  int groups;
  int channels;
  int filters;
  int vectors;
  int taps;
  int run_taps;
  int run_words;

  int words() const { return taps / run_taps * run_words; }
  /// Of one filter's packed weights.
  std::ptrdiff_t word_bytes() const { return kernel.factored ? 2 * kWordBytes : kWordBytes; }

  /// Where a weight lies along its filter, in values.
  int place(int channel, int tap) const {
    return tap / run_taps * run_words * word_values + tap % run_taps * channels + channel;
  }
};

/// The most words whose sum fits in 32 bits, anywhere along any filter of a direct convolution.
int longest_safe_pass(const ConvolutionSpec& spec);

double estimate_cycles(const ConvolutionSpec& spec, Algorithm algorithm);

/// The algorithms that are sure to be right, from the cheapest by the cost model to the dearest.
/// Only for integers can there be none.
std::vector<Algorithm> rank_algorithms(const ConvolutionSpec& spec);

}  // namespace yolo
