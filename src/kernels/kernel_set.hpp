// The table of kernels for one type of number.
#pragma once

#include <type_traits>

#include "kernels/depthwise.hpp"
#include "kernels/direct.hpp"
#include "kernels/elementwise.hpp"
#include "kernels/pointwise.hpp"
#include "kernels/pooling.hpp"
#include "kernels/stem.hpp"
#include "kernels/winograd.hpp"

namespace yolo::YOLO_ISA {

/// Runs an algorithm with the writer that suits the job's epilogue.
template <template <class, class> class Algorithm, class Math, class Job>
void with_writer(const Job& job, const Task& task) {
  using Writers = typename Math::Writers;
  if constexpr (!Math::kIsInteger && std::is_same_v<Job, ConvolutionJob>) {
    if (job.epilogue.curve.kind == Curve::Kind::kPrelu)
      return Algorithm<Math, typename Writers::Sloped>::run(job, task);
  }
  if (Writers::quick_suits(job.epilogue)) {
    Algorithm<Math, typename Writers::Quick>::run(job, task);
  } else {
    Algorithm<Math, typename Writers::General>::run(job, task);
  }
}

template <template <class, class> class Algorithm, class Math>
constexpr ConvolutionKernel convolution() {
  return {with_writer<Algorithm, Math>, sizeof(typename Math::Operand), Math::kCentres,
          Math::kSplitsWords, kWordVectors<Math> == 2};
}

template <class Math>
constexpr DenseKernels dense_kernels() {
  return {convolution<Direct, Math>(), convolution<Pointwise, Math>(), convolution<Stem, Math>()};
}

/// `DenseMath` serves the algorithms that can take the narrowest operands.
template <class Math, class DenseMath = Math, class FactoredMath = void>
constexpr KernelSet make_kernel_set() {
  KernelSet set{};
  set.lanes = kLanes;
  set.max_strip_vectors = kMaxStripVectors;
  set.costs = kCosts;
  set.value_bytes = sizeof(typename Math::Value);
  set.dense = dense_kernels<DenseMath>();
  if constexpr (!std::is_void_v<FactoredMath>) set.factored = dense_kernels<FactoredMath>();
  set.depthwise = convolution<Depthwise, Math>();
  if constexpr (Math::kHasWinograd) {
    set.winograd = convolution<Winograd, Math>();
    set.winograd.centres = Math::kIsInteger;
    set.transform_filters = transform_filters<Math>;
  }
  set.max_pool = max_pool<Math>;
  set.average_pool = with_writer<AveragePool, Math>;
  set.add = with_writer<Add, Math>;
  set.multiply = with_writer<Multiply, Math>;
  if constexpr (Math::kIsInteger) {
    set.quantize = quantize<typename Math::Value>;
  } else {
    set.window_average = window_average<Math>;
  }
  return set;
}

}  // namespace yolo::YOLO_ISA
