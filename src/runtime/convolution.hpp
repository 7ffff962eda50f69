#pragma once

#include <memory>
#include <optional>

#include "runtime/algorithm.hpp"
#include "runtime/operator.hpp"

namespace yolo {

/// With `residual`, the task's second operand is added and that ramp applied. The spec's graph must
/// outlive the operator, and keep its weights until they are packed.
std::unique_ptr<Operator> make_convolution(ConvolutionSpec spec, Algorithm algorithm,
                                           std::optional<Curve> residual);

/// The same for another size of a convolution that is packed, whose weights it reads.
std::unique_ptr<Operator> make_convolution(ConvolutionSpec spec, const Operator& packed,
                                           std::optional<Curve> residual);

}  // namespace yolo
