#include "golden/replay.hpp"

#include <algorithm>
#include <utility>

#include "graph/positions.hpp"
#include "reference/integers.hpp"
#include "reference/planes.hpp"
#include "runtime/staged.hpp"

namespace yolo {
namespace {

using std::int32_t;
using std::int64_t;
using Fill = Border::Fill;

constexpr double kWorkPerValue = 100;

Window& window_of(Layer& layer) {
  auto* const conv = std::get_if<Convolution>(&layer.operation);
  return conv != nullptr ? conv->window : std::get<MaxPool>(layer.operation).window;
}

// The place that stands in for one outside 0 to `length`.
int stand_in(int at, int length, Fill fill) {
  if (fill == Fill::kOpposite) return (at % length + length) % length;
  if (fill == Fill::kMirror) at = at < length ? std::abs(at) : 2 * (length - 1) - at;
  return fill == Fill::kMirror || fill == Fill::kNearest ? std::clamp(at, 0, length - 1) : at;
}

// All that a layer's windows read, with the padding written out.
IntegerTensor padded(const reference::Planes<const int32_t>& input, const Format& format,
                     const Layer& layer, const Window& window, const Border& border) {
  const int channels = input.shape.channels;
  IntegerTensor result{{channels, (layer.shape.height - 1) * window.y.stride + extent(window.y),
                        (layer.shape.width - 1) * window.x.stride + extent(window.x)},
                       {}};
  result.values.resize(result.shape.count());
  const bool never_wins = layer.as<MaxPool>() != nullptr && border.fill != Fill::kZero;
  reference::Planes<int32_t>{result.values.data(), result.shape}.fill(
      [&](int channel, int row, int column) {
        int y = stand_in(row - window.y.before + border.down, input.shape.height, border.fill);
        int x = stand_in(column - window.x.before + border.right, input.shape.width, border.fill);
        if (border.fill == Fill::kOtherRow && input.contains(y, 0) && !input.contains(y, x)) {
          y += x < 0 ? -1 : 1;
          x = stand_in(x, input.shape.width, Fill::kOpposite);
        }
        if (input.contains(y, x)) return input(channel, y, x);
        if (border.fill == Fill::kZeroBits) return 0;
        return never_wins ? format.lowest() : format.zeros[channel];
      });
  return result;
}

// Gives a layer's numbers a fault for as long as it lives.
class Alteration {
 public:
  Alteration(IntegerLayer& numbers, const Fault* fault) : numbers_(numbers) {
    std::vector<std::int16_t> weights = std::exchange(numbers.weights, {});  // Too many to copy.
    saved_ = numbers;
    numbers.weights = std::move(weights);
    if (fault != nullptr && fault->alter) fault->alter(numbers);
  }
  ~Alteration() {
    saved_.weights = std::move(numbers_.weights);
    numbers_ = std::move(saved_);
  }
  Alteration(const Alteration&) = delete;
  Alteration& operator=(const Alteration&) = delete;

 private:
  IntegerLayer& numbers_;
  IntegerLayer saved_;
};

bool fits_64_bits(const Graph& graph, int layer) {
  try {
    if (graph.datapath_of(layer) != nullptr) check_datapath(graph, layer);
    return true;
  } catch (const Error&) {
    return false;
  }
}

void keep_channel(Graph& graph, int index, int channel) {
  Layer& layer = graph.layers[index];
  IntegerLayer& numbers = graph.integers->layers[index];
  const auto keep = [&](auto& values) {
    const std::size_t length = values.size() / layer.shape.channels;
    values.erase(values.begin(), values.begin() + length * channel);
    values.resize(length);
  };
  if (auto* conv = std::get_if<Convolution>(&layer.operation)) {
    conv->filters = 1;
    keep(numbers.weights);
  }
  keep(numbers.format.scales);
  for (auto* values : {&numbers.format.zeros, &numbers.bias, &numbers.ceilings, &numbers.slopes})
    keep(*values);
  if (numbers.table) keep(numbers.table->multipliers);
  if (numbers.rescale) {
    keep(numbers.rescale->multipliers);
    keep(numbers.rescale->negative_multipliers);
  }
  layer.shape.channels = 1;
}

}  // namespace

Replay::Replay(Graph graph, const Stretch& stretch, const Kernels* kernels, ThreadPool& pool)
    : graph_(std::move(graph)),
      layers_(stretch.layers),
      ends_in_sums_(stretch.ends_in_sums),
      kernels_(kernels),
      pool_(pool),
      tensors_(stretch.inputs) {
  for (const int layer : layers_) {
    sums_[layer] = sum(layer, {}, std::nullopt);
    tensors_[layer] = finish(layer, sums_[layer]);
  }
}

std::optional<std::vector<int64_t>> Replay::run(const Faults& faults) {
  IntegerTensors changed;
  for (const int layer : layers_) {
    const auto found = faults.find(layer);
    const Fault* const fault = found == faults.end() ? nullptr : &found->second;
    const std::vector<int>& inputs = graph_.layers[layer].inputs;
    const bool stale =
        (fault != nullptr && fault->changes_sums) ||
        std::any_of(inputs.begin(), inputs.end(), [&](int input) { return changed.count(input); });
    const bool is_last = layer == layers_.back();
    if (!stale && fault == nullptr && !is_last) continue;

    const Alteration alteration(graph_.integers->layers[layer], fault);
    if (fault != nullptr && !fits_64_bits(graph_, layer)) return std::nullopt;
    std::vector<int64_t> fresh;
    if (stale) fresh = sum(layer, changed, fault != nullptr ? fault->border : std::nullopt);
    const std::vector<int64_t>& sums = stale ? fresh : sums_[layer];
    if (is_last && ends_in_sums_) return sums;
    std::vector<int32_t> output = finish(layer, sums);
    if (is_last) return std::vector<int64_t>(output.begin(), output.end());
    if (output != tensors_[layer]) changed[layer] = std::move(output);
  }
  return std::nullopt;
}

std::vector<int64_t> Replay::sum(int layer, const IntegerTensors& changed,
                                 const std::optional<Border>& border) {
  Layer& self = graph_.layers[layer];
  work_ += work_of(graph_, {layer});
  std::vector<const int32_t*> inputs;
  inputs.reserve(self.inputs.size());
  for (const int input : self.inputs)
    inputs.push_back((changed.count(input) != 0 ? changed : tensors_).at(input).data());
  if (!border) return accumulate(graph_, layer, inputs.data(), kernels_, pool_);

  // For a moment, the layer reads a larger tensor and pads nothing.
  const int source = self.inputs.front();
  Shape& shape = source == kNetworkInput ? graph_.input : graph_.layers[source].shape;
  Window& window = window_of(self);
  const Window own = window;
  IntegerTensor input = padded({inputs[0], shape}, graph_.format_of(source), self, own, *border);
  inputs[0] = input.values.data();
  window.y.before = window.x.before = 0;
  std::swap(shape, input.shape);
  std::vector<int64_t> sums = accumulate(graph_, layer, inputs.data(), kernels_, pool_);
  std::swap(shape, input.shape);
  window = own;
  return sums;
}

std::vector<int32_t> Replay::finish(int layer, const std::vector<int64_t>& sums) {
  const reference::Finisher finisher(graph_, layer);
  const Shape& shape = graph_.shape_of(layer);
  work_ += kWorkPerValue * static_cast<double>(sums.size());
  std::vector<int32_t> output(sums.size());
  pool_.run(shape.channels, [&](int channel, int /*thread*/) {
    for (std::size_t at = channel * shape.pixels(), end = at + shape.pixels(); at < end; ++at)
      output[at] = finisher(channel, sums[at]);
  });
  return output;
}

std::optional<Graph> one_channel_of(const Graph& graph, const Stretch& stretch, int channel) {
  std::vector<int> chain = {stretch.layers.back()};
  for (;;) {
    const Layer& layer = graph.layers[chain.back()];
    if (const auto* conv = layer.as<Convolution>(); conv != nullptr && conv->groups == 1) break;
    const bool keeps_channels = layer.as<MaxPool>() != nullptr || layer.as<Upsample>() != nullptr ||
                                layer.as<AveragePool>() != nullptr ||
                                layer.as<Identity>() != nullptr;
    if (!keeps_channels || stretch.inputs.count(layer.inputs.front()) != 0) return std::nullopt;
    chain.push_back(layer.inputs.front());
  }
  Graph narrow = graph;
  for (const int layer : chain) keep_channel(narrow, layer, channel);
  return narrow;
}

double work_of(const Graph& graph, const std::vector<int>& layers) {
  double work = 0;
  for (const int layer : layers) {
    const std::size_t values =
        graph.shape_of(layer).count() + graph.shape_of(graph.layers[layer].inputs.front()).count();
    work += static_cast<double>(graph.multiply_adds(layer)) +
            kWorkPerValue * static_cast<double>(values);
  }
  return work;
}

}  // namespace yolo
