#include "runtime/algorithm.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "base/numbers.hpp"
#include "graph/pairs.hpp"
#include "runtime/epilogue.hpp"

namespace yolo {
namespace {

using std::int64_t;
using Sums = ConvolutionSpec::Sums;

// A wide total counts its wraps in units of 2^16, and each pass may be off by one of them.
constexpr int kMaxWidePasses = 1 << 14;

// The points that Winograd's trimmed tiles need along an axis of `outputs`.
int points_along(int outputs) { return outputs + 2 * divide_up(outputs, kTileSide); }

bool is_plain_3x3(const Window& window) {
  return window.y.size == 3 && window.x.size == 3 && window.y.dilation == 1 &&
         window.x.dilation == 1 && window.y.stride == window.x.stride;
}

ConvolutionKernel kernel_for(const ConvolutionSpec& spec, Algorithm algorithm) {
  const KernelSet& kernels = spec.kernels;
  const DenseKernels& dense = spec.has_factors ? kernels.factored : kernels.dense;
  switch (algorithm) {
    case Algorithm::kPointwise:
      return dense.pointwise;
    case Algorithm::kStem:
      return dense.stem;
    case Algorithm::kDepthwise:
      return kernels.depthwise;
    case Algorithm::kWinograd:
      return kernels.winograd;
    case Algorithm::kDirect:
      break;
  }
  // Its words run on from tap to tap, so an odd count of channels would pair other weights.
  const bool same_pairs =
      spec.input.channels / spec.conv.groups % 2 == 0 || spec.conv.window.x.size == 1;
  return (same_pairs ? dense : kernels.dense).direct;
}

template <class Weights>
bool all_pairs_factor(const Weights& weights, int channels, int taps) {
  for (auto filter = weights.begin(); filter != weights.end(); filter += channels * taps) {
    for (int channel = 0; channel + 1 < channels; channel += 2) {
      for (int at = channel * taps; at < (channel + 1) * taps; ++at) {
        if (pair_factor(filter[at], filter[at + taps]) == 0) return false;
      }
    }
  }
  return true;
}

bool winograd_is_exact(const ConvolutionSpec& spec) {
  return std::all_of(spec.sums.begin(), spec.sums.end(),
                     [](const Sums& sums) { return sums.sizes < kWinogradSizes; });
}

bool can_sum_widely(const ConvolutionSpec& spec) {
  const Extents size(spec, Algorithm::kDirect);
  const int pass = longest_safe_pass(spec);
  return pass > 0 && size.taps + size.words() / std::min(pass, 256) < kMaxWidePasses &&
         std::all_of(spec.sums.begin(), spec.sums.end(), [&](const Sums& sums) {
           return std::abs(sums.bias + (size.kernel.centres ? sums.weights * kByteOffset : 0)) <=
                  INT32_MAX;
         });
}

bool can_compute(const ConvolutionSpec& spec, Algorithm algorithm) {
  const Convolution& conv = spec.conv;
  if (kernel_for(spec, algorithm).run == nullptr) return false;
  if (spec.integers != nullptr && !has_vector_epilogue(*spec.integers)) return false;
  if (!spec.sums_fit()) return algorithm == Algorithm::kDirect && can_sum_widely(spec);
  switch (algorithm) {
    case Algorithm::kDepthwise:
      return is_depthwise(conv, spec.input) && !spec.pool;
    case Algorithm::kPointwise:
      return is_single_pixel(conv.window) && conv.window.y.stride == 1 &&
             conv.window.x.stride == 1 && !spec.pool;
    case Algorithm::kStem:
      return is_plain_3x3(conv.window) && conv.window.x.stride <= 2 &&
             spec.input.channels == 3 * conv.groups;
    case Algorithm::kWinograd:
      return suits_winograd(conv.window) && winograd_is_exact(spec);
    case Algorithm::kDirect:
      break;
  }
  return true;
}

}  // namespace

bool is_single_pixel(const Window& window) {
  const auto is_plain = [](const Slide& slide) {
    return slide.size == 1 && slide.before == 0 && slide.after == 0;
  };
  return is_plain(window.y) && is_plain(window.x);
}

bool suits_winograd(const Window& window) { return is_plain_3x3(window) && window.x.stride == 1; }

bool is_depthwise(const Convolution& conv, const Shape& input) {
  return conv.groups == input.channels && conv.groups == conv.filters;
}

ConvolutionSpec::ConvolutionSpec(const Graph& owner, int index, bool pooled, const KernelSet& set)
    : graph(owner),
      layer(index),
      pool(pooled),
      kernels(set),
      conv(*graph.layers[layer].as<Convolution>()),
      input(graph.shape_of(graph.layers[layer].inputs.front())),
      output(graph.shape_of(layer)),
      input_format(graph.format_of(graph.layers[layer].inputs.front())),
      integers(graph.integers_of(layer)) {
  if (integers == nullptr) return;
  const int channels = input.channels / conv.groups;
  const int taps = conv.window.y.size * conv.window.x.size;
  integers->with_weights([&](const auto& weights) {
    has_factors =
        kernels.factored.direct.run != nullptr && all_pairs_factor(weights, channels, taps);
    const auto* weight = weights.data();
    for (int filter = 0; filter < conv.filters; ++filter) {
      Sums total{0, 0, integers->bias[filter]};
      const int first = filter / (conv.filters / conv.groups) * channels;
      for (int channel = first; channel < first + channels; ++channel) {
        int64_t sum = 0;
        for (int tap = 0; tap < taps; ++tap, ++weight) {
          sum += *weight;
          total.sizes += std::abs(*weight);
        }
        total.weights += sum;
        total.bias -= sum * stored_zero(input_format, channel);
      }
      sums.push_back(total);
    }
  });
}

bool ConvolutionSpec::sums_fit() const {
  return std::all_of(sums.begin(), sums.end(), [&](const Sums& filter) {
    return filter.sizes * largest_stored(input_format) + std::abs(filter.bias) <= INT32_MAX;
  });
}

Extents::Extents(const ConvolutionSpec& spec, Algorithm algorithm)
    : kernel(kernel_for(spec, algorithm)),
      word_values(static_cast<int>(kWordBytes) / kernel.operand_bytes),
      groups(algorithm == Algorithm::kDepthwise ? 1 : spec.conv.groups),
      channels(spec.input.channels / spec.conv.groups),
      filters(spec.conv.filters / groups),
      vectors(divide_up(filters, spec.kernels.lanes)),
      taps(spec.conv.window.y.size * spec.conv.window.x.size),
      run_taps(algorithm == Algorithm::kDirect && spec.conv.window.x.dilation == 1
                   ? spec.conv.window.x.size
                   : 1),
      run_words(divide_up(run_taps * channels, word_values)) {}

int longest_safe_pass(const ConvolutionSpec& spec) {
  const Extents size(spec, Algorithm::kDirect);
  const int64_t limit = INT32_MAX / largest_stored(spec.input_format);
  std::vector<int> word_of;
  for (int channel = 0; channel < size.channels; ++channel) {
    for (int tap = 0; tap < size.taps; ++tap)
      word_of.push_back(size.place(channel, tap) / size.word_values);
  }

  int longest = size.words();
  std::vector<int> sizes;
  for (int filter = 0; filter < spec.conv.filters; ++filter) {
    sizes.assign(size.words(), 0);
    spec.integers->with_weights([&](const auto& weights) {
      const auto* weight = &weights[filter * word_of.size()];
      for (const int word : word_of) sizes[word] += std::abs(*weight++);
    });
    int64_t sum = 0;
    for (int first = 0, end = 0; end < size.words();) {
      sum += sizes[end++];
      if (end - first > longest) sum -= sizes[first++];
      while (sum > limit) {
        sum -= sizes[first++];
        longest = end - first;
      }
    }
  }
  return longest;
}

double estimate_cycles(const ConvolutionSpec& spec, Algorithm algorithm) {
  const Extents size(spec, algorithm);
  const int lanes = spec.kernels.lanes;
  const Costs& costs = spec.kernels.costs;
  const double word_cycles = size.word_values == 1   ? costs.float_word
                             : size.kernel.factored  ? costs.pair_word * 1.5
                             : size.word_values == 2 ? costs.pair_word
                                                     : costs.quad_word;
  const auto pixels = static_cast<double>(spec.output.pixels());
  double products = pixels * size.words();
  double words = size.words();
  double extra = 0;
  // The matrix product lists its rows, and passes each sum through memory.
  if (algorithm == Algorithm::kDirect) extra = pixels * (costs.row + costs.sum * size.vectors);
  // It has a load for each product, and finishes the last few pixels one by one.
  if (algorithm == Algorithm::kPointwise) products = (pixels + 16) * size.words() * costs.pointwise;
  if (algorithm == Algorithm::kWinograd) {
    const auto& [channels, height, width] = spec.output;
    const double tiles = 1.0 * divide_up(height, kTileSide) * divide_up(width, kTileSide);
    products = 1.0 * points_along(height) * points_along(width) * size.run_words;
    words = 1.0 * kTilePositions * size.run_words;
    extra = tiles * (divide_up(size.run_words, lanes) + size.vectors) * costs.transform;
    if (spec.low_memory) {
      extra +=
          std::ceil(tiles / kLowMemoryTiles) * size.run_words * size.vectors * costs.transform / 2;
      words = size.words();
    }
  }
  const double busy =
      std::max(products * word_cycles, words * lanes * size.word_bytes() * costs.weight_byte);
  return (busy * size.vectors + extra) * size.groups;
}

std::vector<Algorithm> rank_algorithms(const ConvolutionSpec& spec) {
  std::vector<Algorithm> ranked;
  for (const Algorithm algorithm : kAlgorithms) {
    if (can_compute(spec, algorithm)) ranked.push_back(algorithm);
  }
  std::stable_sort(ranked.begin(), ranked.end(), [&](Algorithm a, Algorithm b) {
    return estimate_cycles(spec, a) < estimate_cycles(spec, b);
  });
  return ranked;
}

}  // namespace yolo
