// The operators that have no weights.
#pragma once

#include <memory>
#include <string>
#include <utility>

#include "graph/graph.hpp"
#include "runtime/operator.hpp"

namespace yolo {

/// Work that is shared out by rows of `output`, and costs about as much as moving it.
inline Work work_by_rows(const Shape& output) {
  Work work;
  work.blocks = output.height;
  work.cycles = static_cast<double>(output.count()) / 4;
  return work;
}

template <class Job>
class KernelOperator : public Operator {
 public:
  KernelOperator(std::string name, Kernel<Job> kernel, Job job, const Work& work)
      : kernel_(kernel), job_(std::move(job)) {
    name_ = std::move(name);
    work_ = work;
  }

  void run(const Task& task, const View* /*inputs*/) const override { kernel_(job_, task); }

 private:
  Kernel<Job> kernel_;
  Job job_;
};

template <class Job>
std::unique_ptr<Operator> make_operator(const char* name, Kernel<Job> kernel, const Job& job,
                                        const Work& work) {
  return std::make_unique<KernelOperator<Job>>(name, kernel, job, work);
}

/// Copies each pixel to `repeat` x `repeat` places.
std::unique_ptr<Operator> make_copy(const Shape& output, int value_bytes, int repeat);

/// Applies, in place, a float activation that has no vector code. `layer` must outlive it.
std::unique_ptr<Operator> make_activation(const Layer& layer);

std::unique_ptr<Operator> make_positive(const Shape& shape);

/// From floats to integers, plainly if there are no kernels; and back.
std::unique_ptr<Operator> make_quantize(const Shape& shape, const Format& format,
                                        const KernelSet* kernels);
std::unique_ptr<Operator> make_dequantize(const Shape& shape, const Format& format);

/// Runs the plain reference of a layer. `graph` must outlive it.
std::unique_ptr<Operator> make_reference(const Graph& graph, int layer);

}  // namespace yolo
