// From a float graph and its calibration to the numbers of an integer graph.
#pragma once

#include <functional>

#include "quantize/calibration.hpp"
#include "quantize/scheme.hpp"

namespace yolo {

/// The integer graph, without the float weights. Calls `done(layer)` after each layer.
Graph encode(const Graph& graph, const Calibration& calibration, const Scheme& scheme,
             ThreadPool& pool, const std::function<void(int)>& done = {});

}  // namespace yolo
