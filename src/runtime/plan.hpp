// A graph made ready to run: fused, laid out, and given kernels. Sessions share one.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/system.hpp"
#include "runtime/algorithm.hpp"
#include "runtime/expansion.hpp"
#include "runtime/layout.hpp"
#include "runtime/operator.hpp"

namespace yolo {

struct Step {
  std::unique_ptr<Operator> op;
  int layer;
  int result;  ///< The last layer that it computes.
  std::vector<Slot> inputs;
  Slot output;
  int part = layer;                             ///< Its layer in the expanded graph.
  std::optional<Stream> stream = std::nullopt;  ///< If set, the next step runs it, row by row.
};

class Plan;

struct PlanOptions {
  const Kernels* kernels = nullptr;  ///< None for the reference.
  std::vector<int> outputs = {};     ///< The tensors to keep; by default, the graph's outputs.
  /// Overrides the cost model wherever it can compute a layer, for tests and benchmarks.
  std::optional<Algorithm> algorithm = std::nullopt;
  bool fuse = true;  ///< Without fusion, each tensor exists at least until the next layer runs.
  bool low_memory = false;  ///< Keep weights untransformed, at some cost in speed.
  /// It does so anyway, if the weights and this many sessions would need more than these bytes.
  int sessions = 1;
  std::uint64_t available_bytes = UINT64_MAX;
  /// A packed plan of the same layers and kernels at another size, whose weights this one will
  /// read.
  const Plan* sibling = nullptr;
  /// A larger tensor would leave the second cache, and so is streamed if it can be.
  std::size_t stream_bytes = 512 << 10;
};

class Plan {
 public:
  /// Needs no float weights until `pack`.
  Plan(Graph graph, PlanOptions options);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  ~Plan() = default;

  /// Rewrites the weights as the kernels read them, and frees the graph's. Call it once.
  void pack(ThreadPool& pool);

  /// With its datapaths simplified, and without the weights that are packed.
  const Graph& graph() const { return expansion_ ? expansion_->outline : graph_; }
  const std::vector<Step>& steps() const { return steps_; }
  /// These hold floats: an integer graph's first step and last ones convert.
  Slot input() const { return layout_->floats(kNetworkInput); }
  const std::vector<Slot>& outputs() const { return outputs_; }
  Slot slot(int tensor) const { return layout_->slot(part_of(tensor)); }

  bool low_memory() const { return low_memory_; }
  std::size_t weight_bytes() const;
  std::size_t arena_bytes() const { return layout_->arena_bytes(); }
  std::size_t scratch_bytes() const;  ///< For each thread: its rings, and then its kernels' own.
  std::size_t ring_bytes() const { return layout_->ring_bytes(); }

 private:
  int part_of(int tensor) const { return expansion_ ? expansion_->part_of(tensor) : tensor; }
  void add_steps(const std::vector<Node>& nodes, const KernelSet* kernels,
                 const PlanOptions& options);

  Graph graph_;
  std::optional<Expansion> expansion_;
  std::optional<Layout> layout_;
  std::vector<Step> steps_;
  std::vector<Slot> outputs_;
  bool low_memory_ = false;
  Pages weights_;
};

}  // namespace yolo
