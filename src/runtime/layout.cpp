#include "runtime/layout.hpp"

#include <algorithm>

#include "base/numbers.hpp"
#include "runtime/operator.hpp"

namespace yolo {
namespace {

std::ptrdiff_t pitch_for(int channels, std::ptrdiff_t value_bytes, int lanes) {
  const std::ptrdiff_t bytes =
      value_bytes * (channels < lanes ? channels : round_up(channels, lanes));
  return bytes % 512 == 0 ? odd_lines(bytes) : bytes;
}

}  // namespace

Layout::Layout(const Graph& graph, const std::vector<Node>& nodes, const std::vector<int>& outputs,
               int lanes)
    : graph_(graph) {
  for (const Node& node : nodes) nest(node);

  int time = 0;
  std::size_t rings = 0;  // Of the chain so far, whose nodes all run at one time.
  use(kNetworkInput, time);
  for (const Node& node : nodes) {
    if (rings == 0) ++time;
    for (const int input : node.inputs) {
      if (rings_.count(input) == 0) use(input, time);
    }
    if (!node.stream) {
      use(node.result, time);
      rings = 0;
      continue;
    }
    const Shape& shape = graph.shape_of(node.result);
    const int value_bytes = graph.format_of(node.result).bytes();
    const std::ptrdiff_t pitch = pitch_for(shape.channels, value_bytes, lanes);
    rings_[node.result] = {rings, shape, pitch, value_bytes, node.stream->ring};
    rings += whole_lines(pitch * shape.width * node.stream->ring);
    ring_bytes_ = std::max(ring_bytes_, rings);
  }
  use(kNetworkInput, time);
  for (const int output : outputs) use(output, time);

  for (auto& [tensor, buffer] : buffers_) {
    const Shape& shape = graph.shape_of(tensor);
    const std::ptrdiff_t value_bytes = graph.format_of(tensor).bytes();
    buffer.pitch = tensor == kNetworkInput ? shape.channels * value_bytes
                                           : pitch_for(shape.channels, value_bytes, lanes);
    // What a kernel reads past a tensor must not be one that another thread is writing.
    buffer.bytes = whole_lines(shape.pixels() * buffer.pitch) + kReadAheadBytes;
  }
  add_copy(kNetworkInput, time);
  for (const int output : outputs) add_copy(output, time);
  place_buffers();
}

Slot Layout::slot(int tensor) const {
  if (const auto ring = rings_.find(tensor); ring != rings_.end()) return ring->second;
  const Nest root = root_of(tensor);
  const Buffer& buffer = buffers_.at(root.parent);
  const Slot whole{buffer.offset, graph_.shape_of(root.parent), buffer.pitch,
                   graph_.format_of(tensor).bytes()};
  return whole.channels(root.channel, graph_.shape_of(tensor).channels);
}

Slot Layout::floats(int tensor) const {
  const auto copy = copies_.find(tensor);
  if (copy == copies_.end()) return slot(tensor);
  return {copy->second.offset, graph_.shape_of(tensor), copy->second.pitch, sizeof(float)};
}

Layout::Nest Layout::root_of(int tensor) const {
  Nest root{origin_of(graph_, tensor), 0};
  for (auto nest = nests_.find(root.parent); nest != nests_.end();
       nest = nests_.find(root.parent)) {
    root = {nest->second.parent, root.channel + nest->second.channel};
  }
  return root;
}

void Layout::nest(const Node& node) {
  const Layer& layer = graph_.layers[node.layer];
  const auto* route = layer.as<Route>();
  if (route == nullptr || graph_.datapath_of(node.layer) != nullptr) return;
  if (graph_.integers && graph_.integers_of(node.layer) == nullptr) return;
  if (node.inputs.size() == 1) {
    nests_[node.layer] = {node.inputs.front(), route->group * layer.shape.channels};
  } else if (route->groups == 1) {
    int channel = 0;
    for (const int input : node.inputs) {
      // One that already lies in another tensor stays there, and is copied.
      if (input != kNetworkInput) nests_.emplace(input, Nest{node.layer, channel});
      channel += graph_.shape_of(input).channels;
    }
  }
}

void Layout::use(int tensor, int time) {
  buffers_.emplace(root_of(tensor).parent, Buffer{time, time}).first->second.last_use = time;
}

// A run that goes layer by layer fills the copy as soon as the tensor exists.
void Layout::add_copy(int tensor, int end) {
  if (!graph_.format_of(tensor).is_integer()) return;
  const Shape& shape = graph_.shape_of(tensor);
  copies_[tensor] = {buffers_.at(root_of(tensor).parent).first_use, end,
                     shape.channels * std::ptrdiff_t{sizeof(float)},
                     whole_lines(shape.count() * sizeof(float))};
}

// The largest first, each in the lowest gap among those that live at the same time.
void Layout::place_buffers() {
  std::vector<Buffer*> waiting;
  waiting.reserve(buffers_.size() + copies_.size());
  for (auto& entry : buffers_) waiting.push_back(&entry.second);
  for (auto& entry : copies_) waiting.push_back(&entry.second);
  std::stable_sort(waiting.begin(), waiting.end(),
                   [](const Buffer* a, const Buffer* b) { return a->bytes > b->bytes; });

  std::multimap<std::size_t, const Buffer*> placed;
  for (Buffer* buffer : waiting) {
    for (const auto& [offset, other] : placed) {
      if (other->last_use < buffer->first_use || buffer->last_use < other->first_use) continue;
      if (buffer->offset + buffer->bytes <= offset) break;
      buffer->offset = std::max(buffer->offset, offset + other->bytes);
    }
    placed.emplace(buffer->offset, buffer);
    arena_bytes_ = std::max(arena_bytes_, buffer->offset + buffer->bytes);
  }
}

}  // namespace yolo
