// Running a float graph on sample inputs, and remembering what its tensors hold.
#pragma once

#include <map>
#include <vector>

#include "quantize/rounding.hpp"
#include "quantize/sample.hpp"
#include "quantize/statistics.hpp"
#include "runtime/executor.hpp"

namespace yolo {

struct Calibration {
  std::map<int, TensorStatistics> tensors;  ///< The input, and each layer with an integer form.
  std::map<int, WindowMoments> windows;     ///< By convolution; empty for plain rounding.
  bool even_pairs = true;                   ///< See graph/pairs.hpp.
};

/// Runs each layer that has an integer form on its own, so that its output can be looked at.
class Stepper {
 public:
  Stepper(const Graph& graph, const Kernels* kernels, ThreadPool& pool);

  /// Calls `visit(tensor)` for the input, and then after each of those layers.
  template <class Visit>
  void run(const Tensor& input, const Visit& visit) {
    executor.set_input(input);
    for (const int tensor : tensors) {
      executor.run_layer(tensor);
      visit(tensor);
    }
  }

  std::vector<int> tensors;
  Plan plan;
  Executor executor;
};

class Calibrator {
 public:
  /// `graph` must outlive it.
  Calibrator(const Graph& graph, const Kernels* kernels, bool with_windows, ThreadPool& pool,
             bool even_pairs = true);

  /// `sample`, if any, takes in the outputs of the layers that compute.
  void add(const Tensor& input, StratifiedSample* sample = nullptr);
  const Calibration& calibration() const { return calibration_; }
  Stepper& stepper() { return stepper_; }

 private:
  const Graph& graph_;
  ThreadPool& pool_;
  Stepper stepper_;
  Calibration calibration_;
};

}  // namespace yolo
