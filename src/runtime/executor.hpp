#pragma once

#include <chrono>
#include <vector>

#include "runtime/plan.hpp"

namespace yolo {

/// When, and on which of an executor's threads, one part of a step ran.
struct TaskTime {
  int thread;
  std::chrono::steady_clock::time_point start;
  std::chrono::steady_clock::time_point end;
};

/// The memory and the threads with which one caller runs a plan. The plan must outlive it.
class Executor {
 public:
  Executor(const Plan& plan, int threads);

  /// Turns to another plan, in the same memory if that is enough. Views from before are void.
  void bind(const Plan& plan);

  /// Pixels without gaps between them. A run leaves it as it was.
  View input() const { return plan_->input().in(memory_.data()); }
  View output(std::size_t index) const { return plan_->outputs().at(index).in(memory_.data()); }

  void set_input(const Tensor& tensor);

  /// Any of the plan's outputs, or a tensor whose layer has just run: as it lies, or copied.
  View view(int tensor) const { return plan_->slot(tensor).in(memory_.data()); }
  Tensor floats(int tensor) const;
  IntegerTensor integers(int tensor) const;

  void run();
  /// Part of a run. Layers go in order, from kNetworkInput.
  void run_layer(int layer);
  void run_step(std::size_t index);
  void run_step(std::size_t index, std::vector<TaskTime>& times);

 private:
  struct BoundStep {
    std::vector<View> inputs;
    View output;
    int block_parts;
    int strip_parts;

    int tasks() const { return block_parts * strip_parts; }
  };

  void run_task(std::size_t index, int task, int thread) const;
  const Stream* feed_of(std::size_t index) const;
  void pull_rows(std::size_t index, Range rows, std::byte* rings, int* made) const;

  const Plan* plan_ = nullptr;
  std::size_t scratch_bytes_ = 0;
  std::size_t memory_bytes_ = 0;
  Pages memory_;  // The arena, then each thread's scratch.
  std::vector<BoundStep> steps_;
  ThreadPool pool_;
};

}  // namespace yolo
