// Which tensors are never stored whole. In a network of light layers, such as MobileNet's expand,
// depthwise and project, the time goes to moving large tensors through memory. A chain of such
// layers runs a row at a time instead, and keeps only the last few rows of each, in cache.
#pragma once

#include <cstddef>
#include <vector>

#include "runtime/fusion.hpp"

namespace yolo {

constexpr int kMaxChainNodes = 8;

/// Sets `stream` on each node whose result has more than `least_bytes`, and can flow into the next.
void mark_streams(const Graph& graph, std::vector<Node>& nodes, const std::vector<int>& outputs,
                  const KernelSet& kernels, std::size_t least_bytes);

}  // namespace yolo
