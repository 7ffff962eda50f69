// Seeded random graphs and tensors, and ways to run them.
#pragma once

#include <initializer_list>
#include <random>
#include <vector>

#include "graph/graph.hpp"
#include "runtime/isa.hpp"
#include "runtime/plan.hpp"

namespace yolo::test {

class Random {
 public:
  explicit Random(unsigned seed) : engine_(seed) {}

  /// Both ends included.
  int between(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }
  bool one_in(int count) { return between(1, count) == 1; }
  template <class Value>
  Value among(std::initializer_list<Value> values) {
    return values.begin()[engine_() % values.size()];
  }

  /// Most lie next to a multiple of a vector or of a strip.
  int channels();
  Activation activation();
  /// Values from 0 to 1.
  Tensor tensor(const Shape& shape);

 private:
  std::mt19937 engine_;
};

/// How many of a property's trials to run: YOLO_TRIALS per cent of them, which is 100 if unset.
unsigned trials(unsigned usual);

/// Padded as Darknet pads a convolution, and a max pool.
Window same_window(int size, int stride = 1, int dilation = 1);
Window pool_window(int size, int stride);

/// Appends a layer that reads the one before it, and then `others`. Returns its index.
int append(Graph& graph, Operation operation, Activation activation = Activation::kLinear,
           const std::vector<int>& others = {});

/// One convolution that `algorithm` can compute, and perhaps a pool or a shortcut to fuse into it.
Graph random_convolution(Random& random, Algorithm algorithm);

/// A dozen layers of every kind that has a kernel, joined at random.
Graph random_network(Random& random);

std::vector<Isa> tuned_isas();

/// Streams every tensor that can be, however small.
inline PlanOptions streaming() {
  PlanOptions options;
  options.stream_bytes = 0;
  return options;
}

/// The outputs of the second of two runs, so that the first leaves stale values everywhere.
std::vector<Tensor> execute(Graph graph, const PlanOptions& options, int threads,
                            const Tensor& input);

/// The largest difference, relative to the largest expected value or 1; NaN if any is.
float relative_error(const Tensor& actual, const Tensor& expected);

}  // namespace yolo::test
