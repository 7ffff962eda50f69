#include "runtime/executor.hpp"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <tuple>

#include "base/numbers.hpp"
#include "base/text.hpp"
#include "runtime/streaming.hpp"
#include "runtime/values.hpp"

namespace yolo {
namespace {

// Less work than this does not pay for handing it to another core.
constexpr double kMinTaskCycles = 8'000;

// How many parts to cut the blocks and the strips into, so that every thread gets an equal share.
std::pair<int, int> partition(const Work& work, int threads) {
  threads = static_cast<int>(std::clamp<double>(work.cycles / kMinTaskCycles, 1, threads));
  int block_parts = divide_up(work.blocks, std::min(work.max_task_blocks, work.blocks));
  const int wanted = work.weights_dominate ? threads / std::gcd(threads, block_parts) : 1;
  int strip_parts = std::clamp(wanted, 1, work.strips);
  block_parts = std::min(round_up(block_parts, divide_up(threads, strip_parts)), work.blocks);
  strip_parts = std::min(std::max(strip_parts, threads / block_parts), work.strips);
  return {block_parts, strip_parts};
}

Range part_of(int count, int part, int parts) {
  const auto edge = [&](std::int64_t at) { return static_cast<int>(count * at / parts); };
  return {edge(part), edge(part + 1)};
}

}  // namespace

Executor::Executor(const Plan& plan, int threads) : pool_(threads) { bind(plan); }

void Executor::bind(const Plan& plan) {
  if (plan_ == &plan) return;
  const std::size_t bytes =
      plan.arena_bytes() + (plan.scratch_bytes() + kReadAheadBytes) * pool_.size();
  if (bytes > memory_bytes_) {
    memory_ = Pages(bytes, !plan.low_memory());
    memory_bytes_ = bytes;
  }
  plan_ = &plan;
  scratch_bytes_ = plan.scratch_bytes() + kReadAheadBytes;
  steps_.clear();
  Work chain;
  for (const Step& step : plan.steps()) {
    chain.blocks = step.op->work().blocks;
    chain.cycles += step.op->work().cycles;
    const auto [block_parts, strip_parts] =
        partition(feed_of(steps_.size()) != nullptr ? chain : step.op->work(), pool_.size());
    if (!step.stream) chain.cycles = 0;
    steps_.push_back(
        {{}, step.output.in(memory_.data()), step.stream ? 0 : block_parts, strip_parts});
    for (const Slot& slot : step.inputs) steps_.back().inputs.push_back(slot.in(memory_.data()));
  }
}

void Executor::set_input(const Tensor& tensor) {
  const Shape shape = plan_->input().shape;
  if (tensor.shape != shape || tensor.values.size() != shape.count()) {
    throw Error(text("the network takes a tensor of ", shape, ", not ", tensor.values.size(),
                     " values of ", tensor.shape));
  }
  from_planes(tensor.values.data(), Format{}, input());
}

Tensor Executor::floats(int tensor) const {
  const Shape& shape = plan_->graph().shape_of(tensor);
  Tensor result{shape, std::vector<float>(shape.count())};
  to_planes(view(tensor), plan_->graph().format_of(tensor), result.values.data());
  return result;
}

IntegerTensor Executor::integers(int tensor) const {
  const Shape& shape = plan_->graph().shape_of(tensor);
  IntegerTensor result{shape, std::vector<std::int32_t>(shape.count())};
  to_planes(view(tensor), plan_->graph().format_of(tensor), result.values.data());
  return result;
}

void Executor::run_layer(int layer) {
  for (std::size_t index = 0; index < steps_.size(); ++index) {
    if (plan_->steps()[index].layer == layer) run_step(index);
  }
}

void Executor::run() {
  for (std::size_t index = 0; index < steps_.size(); ++index) run_step(index);
}

void Executor::run_step(std::size_t index) {
  pool_.run(steps_[index].tasks(), [&](int task, int thread) { run_task(index, task, thread); });
}

void Executor::run_step(std::size_t index, std::vector<TaskTime>& times) {
  times.resize(steps_[index].tasks());
  pool_.run(steps_[index].tasks(), [&](int task, int thread) {
    const auto start = std::chrono::steady_clock::now();
    run_task(index, task, thread);
    times[task] = {thread, start, std::chrono::steady_clock::now()};
  });
}

void Executor::run_task(std::size_t index, int task, int thread) const {
  const Operator& op = *plan_->steps()[index].op;
  const BoundStep& step = steps_[index];
  std::optional<FlushDenormals> flush;  // Not every CPU can, so integer graphs never do.
  if (!plan_->graph().integers) flush.emplace();
  std::byte* const rings = memory_.data() + plan_->arena_bytes() + scratch_bytes_ * thread;
  const Range blocks = part_of(op.work().blocks, task / step.strip_parts, step.block_parts);
  if (feed_of(index) != nullptr) {
    int made[kMaxChainNodes] = {};
    for (int y = blocks.begin; y < blocks.end; ++y) pull_rows(index, {y, y + 1}, rings, made);
    return;
  }
  op.run({step.inputs.front(), step.inputs.back(), step.output, blocks,
          part_of(op.work().strips, task % step.strip_parts, step.strip_parts),
          rings + plan_->ring_bytes()},
         step.inputs.data());
}

const Stream* Executor::feed_of(std::size_t index) const {
  if (index == 0) return nullptr;
  const std::optional<Stream>& stream = plan_->steps()[index - 1].stream;
  return stream ? &*stream : nullptr;
}

// Makes some rows of a step in a chain, after those of the step before that they need. `made` has
// the next row of each earlier step, from the nearest.
void Executor::pull_rows(std::size_t index, Range rows, std::byte* rings, int* made) const {
  const Step& step = plan_->steps()[index];
  const BoundStep& bound = steps_[index];
  Task task{bound.inputs.front(),        bound.inputs.back(),        bound.output, rows,
            {0, step.op->work().strips}, rings + plan_->ring_bytes()};
  if (const Stream* feed = feed_of(index)) {
    task.input = step.inputs.front().in(rings);
    const int top = rows.begin * feed->reads.stride - feed->reads.before;
    const int end = std::min(top + extent(feed->reads), task.input.height);
    for (*made = std::max(*made, top - top % feed->at_once); *made < end; *made += feed->at_once) {
      const Range next{*made, std::min(*made + feed->at_once, task.input.height)};
      pull_rows(index - 1, next, rings, made + 1);
    }
  }
  if (step.stream) {  // Kernels count their outputs from the tensor's first pixel.
    task.output = step.output.in(rings);
    task.output.data -= task.output.pitch * task.output.width * (rows.begin & -step.stream->ring);
  }
  step.op->run(task, bound.inputs.data());
}

}  // namespace yolo
