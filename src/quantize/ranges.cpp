#include "quantize/ranges.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

#include "graph/channels.hpp"
#include "quantize/clipping.hpp"

namespace yolo {
namespace {

constexpr Interval kOffsetLogits = {-6, 6};
constexpr Interval kLeastLogSizes = {-2, 2};
constexpr Interval kFractions = {0, 1};

// Goes from the last layer to the first, since how much a channel's errors matter depends on the
// layers that read it.
class RangeChooser {
 public:
  RangeChooser(const Graph& graph, const Calibration& calibration, const Scheme& scheme)
      : graph_(graph), calibration_(calibration), scheme_(scheme), origins_(graph) {}

  Needs choose() {
    pin_input();
    const std::vector<bool> floats = float_layers(graph_);
    for (int index = 0; index < graph_.size(); ++index) {
      const Layer& layer = graph_.layers[index];
      const int first = layer.inputs.front();
      if (first != kNetworkInput && floats[first]) continue;
      if (const auto* head = layer.as<Head>()) pin_head(*head, first);
      if (layer.as<Softmax>() != nullptr || mixes_channels(layer)) tie_layers(first);
      if (index == graph_.size() - 1 && !floats[index] && layer.shape.pixels() == 1)
        tie_layers(index);
    }

    Ranges ranges;
    for (int index = graph_.size() - 1; index >= 0; --index) {
      if (floats[index] || only_moves(graph_.layers[index])) continue;
      ranges[index] = choose_for(index);
      weigh_inputs(index, ranges[index]);
    }
    ranges[kNetworkInput].assign(graph_.input.channels, pinned_.at({kNetworkInput, 0}));
    Needs needs{std::move(ranges), std::move(weights_), {}};
    for (const auto& entry : pinned_) needs.pinned.insert(entry.first.first);
    return needs;
  }

 private:
  using Key = std::pair<int, int>;
  static Key key(const Channel& channel) { return {channel.tensor, channel.index}; }

  Interval extremes(const Channel& channel) const {
    return calibration_.tensors.at(channel.tensor).extremes(channel.index);
  }

  Interval extremes(const std::vector<Channel>& channels) const {
    Interval all;
    for (const Channel& channel : channels) all = hull(all, extremes(channel));
    return all;
  }

  void pin(const std::vector<Channel>& channels, const Interval& range) {
    for (const Channel& channel : channels) pinned_[key(channel)] = range;
  }

  // Resizing may round a white pixel to just over 1.
  void pin_input() {
    const Interval seen = hull(kFractions, extremes(origins_.of(kNetworkInput)));
    pin(origins_.of(kNetworkInput), seen.width() < 1.001 ? kFractions : seen);
  }

  // Class scores are compared with each other, and calibration has seen few of them peak.
  void tie_layers(int tensor) {
    std::set<int> layers;
    for (const Channel& channel : origins_.of(tensor)) layers.insert(channel.tensor);
    std::vector<Channel> channels;
    for (const int layer : layers) {
      channels.insert(channels.end(), origins_.of(layer).begin(), origins_.of(layer).end());
      if (layer != kNetworkInput && graph_.layers[layer].as<AveragePool>() != nullptr) {
        tie_layers(graph_.layers[layer].inputs.front());
      }
    }
    pin(channels, extremes(channels));
  }

  void pin_head(const Head& head, int tensor) {
    if (head.kind == Head::Kind::kGrid) return tie_layers(tensor);
    std::vector<Channel> sizes;
    std::vector<Channel> softmax_classes;
    int place = 0;
    for (const Channel& channel : origins_.of(tensor)) {
      const Head::Field field = head.field_of(place++);
      if (head.new_coords) {
        pin({channel}, hull(kFractions, extremes(channel)));
      } else if (field == Head::Field::kOffset || field == Head::Field::kUncertainty) {
        pin({channel}, kOffsetLogits);
      } else if (field == Head::Field::kSize) {
        sizes.push_back(channel);
      } else if (head.softmax && field == Head::Field::kClass) {
        softmax_classes.push_back(channel);
      } else {
        pin({channel}, kLogits);
      }
    }
    for (const Channel& channel : sizes) pin({channel}, hull(kLeastLogSizes, extremes(channel)));
    pin(softmax_classes, extremes(softmax_classes));
  }

  // Where only a max pool reads a layer, the values that lose there need no room.
  int as_read(int index) const {
    std::vector<int> readers;
    for (int reader = index + 1; reader < graph_.size(); ++reader) {
      const std::vector<int>& inputs = graph_.layers[reader].inputs;
      if (std::count(inputs.begin(), inputs.end(), index) > 0) readers.push_back(reader);
    }
    return readers.size() == 1 && graph_.layers[readers[0]].as<MaxPool>() != nullptr ? readers[0]
                                                                                     : index;
  }

  std::vector<Interval> choose_for(int index) {
    const Layer& layer = graph_.layers[index];
    const std::vector<Channel>& channels = origins_.of(index);
    std::vector<Interval> ranges(channels.size());
    std::transform(channels.begin(), channels.end(), ranges.begin(),
                   [&](const Channel& channel) { return extremes(channel); });
    if (!scheme_.powers_of_two) {
      weights_[index].resize(channels.size());
      ranges = least_harmful_ranges(
          calibration_.tensors.at(as_read(index)),
          {(1 << scheme_.bits) - 1, clipping_weight(graph_, index), weights_[index]});
    }
    for (const Channel& channel : channels) {
      Interval& range = ranges[channel.index];
      if (const auto ramp = ramp_of(layer.activation))
        range.high = std::min<double>(range.high, ramp->ceiling);
      if (layer.activation == Activation::kLogistic) range = kFractions;
      if (const auto found = pinned_.find(key(channel)); found != pinned_.end())
        range = found->second;
      if (range.width() == 0) range = kFractions;
    }
    return ranges;
  }

  void weigh(int tensor, const std::vector<double>& weights) {
    const std::vector<Channel>& channels = origins_.of(tensor);
    for (std::size_t at = 0; at < std::min(channels.size(), weights.size()); ++at) {
      std::vector<double>& totals = weights_[channels[at].tensor];
      totals.resize(graph_.shape_of(channels[at].tensor).channels);
      totals[channels[at].index] += weights[at];
    }
  }

  // A convolution passes on each output's weight by the squares of its own weights; other layers,
  // as it is. A result's errors count in units of its range.
  void weigh_inputs(int index, const std::vector<Interval>& ranges) {
    const Layer& layer = graph_.layers[index];
    std::vector<double> outputs = weights_[index];
    outputs.resize(ranges.size());
    if (*std::max_element(outputs.begin(), outputs.end()) == 0) {
      for (std::size_t at = 0; at < ranges.size(); ++at)
        outputs[at] = 1 / (ranges[at].width() * ranges[at].width());
    }
    const auto* conv = layer.as<Convolution>();
    if (conv == nullptr) {
      for (const int input : layer.inputs) weigh(input, outputs);
      return;
    }

    std::vector<double> inputs(graph_.shape_of(layer.inputs.front()).channels);
    const std::size_t channels = inputs.size() / conv->groups;
    const int taps = conv->window.y.size * conv->window.x.size;
    const float* weight = conv->weights.data();
    for (int filter = 0; filter < conv->filters; ++filter) {
      double* group = &inputs[filter / (conv->filters / conv->groups) * channels];
      for (std::size_t channel = 0; channel < channels; ++channel) {
        for (int tap = 0; tap < taps; ++tap, ++weight)
          group[channel] += outputs[filter] * *weight * *weight;
      }
    }
    weigh(layer.inputs.front(), inputs);
  }

  const Graph& graph_;
  const Calibration& calibration_;
  const Scheme& scheme_;
  Origins origins_;
  std::map<Key, Interval> pinned_;
  std::map<int, std::vector<double>> weights_;
};

}  // namespace

// An object covers few positions of a coarse layer, and those are where the large values are.
double clipping_weight(const Graph& graph, int tensor) {
  const double stride_squared = static_cast<double>(graph.input.pixels()) /
                                static_cast<double>(graph.shape_of(tensor).pixels());
  return 0.5 + stride_squared / 16;
}

Needs choose_ranges(const Graph& graph, const Calibration& calibration, const Scheme& scheme) {
  return RangeChooser(graph, calibration, scheme).choose();
}

}  // namespace yolo
