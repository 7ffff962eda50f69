// Which layers are computed, and which of them together.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "graph/graph.hpp"
#include "kernels/kernels.hpp"

namespace yolo {

/// How a tensor flows into the next node, if it is never stored whole. See streaming.hpp.
struct Stream {
  int ring;     ///< The rows that are kept: a power of two.
  int at_once;  ///< The rows that are made together.
  Slide reads;  ///< The rows that each of the next node's needs.
};

/// A layer, with the one after it if that has been fused into it.
struct Node {
  int layer;
  int result;               ///< The layer whose output this makes.
  std::vector<int> inputs;  ///< The layer's, and then a fused shortcut's other operand.
  std::optional<Stream> stream = std::nullopt;
};

/// The tensor that `tensor` merely renames, through dropouts and plain routes; or else itself.
int origin_of(const Graph& graph, int tensor);

/// A node for each layer that `outputs` depend on, in order.
std::vector<Node> needed_nodes(const Graph& graph, const std::vector<int>& outputs);

/// By tensor. To be an output counts as one.
std::map<int, int> count_readers(const Graph& graph, const std::vector<Node>& nodes,
                                 const std::vector<int>& outputs);

/// Merges each 2x2 pool and each float shortcut into the convolution that only it reads.
std::vector<Node> fuse(const Graph& graph, std::vector<Node> nodes, const std::vector<int>& outputs,
                       const KernelSet& kernels);

}  // namespace yolo
