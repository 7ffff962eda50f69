// Each operation written plainly, on floats in channel, row, column order: the definition of right.
#pragma once

#include <cstddef>
#include <vector>

#include "graph/graph.hpp"

namespace yolo::reference {

/// Computes a layer, activation included, from one array for each of its inputs.
void evaluate(const Graph& graph, int layer, const float* const* inputs, float* output);

/// Every layer's output.
std::vector<Tensor> run(const Graph& graph, const Tensor& input);

/// For an activation that needs nothing but the value.
float activate(Activation activation, float x);

/// Any layer's activation, in place, on the channels of one pixel, which lie `step` apart.
void activate_pixel(const Layer& layer, float* values, std::size_t step);

/// The softmax of `count` values that lie `step` apart.
void softmax(const float* input, float* output, int count, std::size_t step, float temperature);

/// The same over each run of siblings, if there is a tree.
void softmax(const ClassTree& tree, const float* input, float* output, int count, std::size_t step,
             float temperature);

/// Turns each class's probability among its siblings into one among all.
void multiply_down(const ClassTree& tree, float* probabilities);

/// What a head makes of a raw objectness, or of a yolo head's class.
float head_probability(const Head& head, float raw);

/// What a head makes of a raw x or y: the offset within the cell.
float head_offset(const Head& head, float raw);

}  // namespace yolo::reference
