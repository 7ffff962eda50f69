// Layers that are several operations in one, written out as layers that have kernels.
#pragma once

#include <optional>
#include <vector>

#include "graph/graph.hpp"

namespace yolo {

/// Ties the layers of an expanded graph, its parts, to those that it came from.
struct Expansion {
  Graph outline;                ///< The graph as it was, without weights.
  std::vector<int> last_parts;  ///< By layer of the outline.
  std::vector<int> owners;      ///< By part.

  int part_of(int tensor) const { return tensor == kNetworkInput ? tensor : last_parts[tensor]; }
  int owner_of(int part) const { return part == kNetworkInput ? part : owners[part]; }
};

/// Gives each blur, and the comparison of each binary convolution, a layer of its own. If the graph
/// has neither, it returns nothing and changes nothing.
std::optional<Expansion> expand(Graph& graph);

}  // namespace yolo
