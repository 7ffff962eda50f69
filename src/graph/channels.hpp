// Layers that only select or move values keep the formats of the channels that they read.
#pragma once

#include <vector>

#include "graph/graph.hpp"

namespace yolo {

struct Channel {
  int tensor;
  int index;
};

bool only_moves(const Layer& layer);

/// Whether one channel of the output takes values from several of the input.
bool mixes_channels(const Layer& layer);

/// For each channel of a layer that only moves values, one of an input that it takes them from.
std::vector<Channel> moved_channels(const Graph& graph, int layer);

/// The format of such a layer. Throws if it mixes channels whose formats differ.
Format moved_format(const Graph& graph, int layer);

/// For each channel of each tensor, the channel that computed its values.
class Origins {
 public:
  explicit Origins(const Graph& graph);
  const std::vector<Channel>& of(int tensor) const { return origins_[tensor + 1]; }

 private:
  std::vector<std::vector<Channel>> origins_;
};

/// Heads, softmaxes and whatever follows them stay in floats when a graph is quantised.
std::vector<bool> float_layers(const Graph& graph);

/// Throws, naming the layer, unless all the others have an integer form.
void check_integer_form(const Graph& graph);

}  // namespace yolo
