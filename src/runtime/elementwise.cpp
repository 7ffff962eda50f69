#include "runtime/elementwise.hpp"

#include <array>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "base/numbers.hpp"
#include "runtime/epilogue.hpp"
#include "runtime/operators.hpp"

namespace yolo {
namespace {

using std::int64_t;

// What an integer kernel needs for one channel, and the largest size of the sum that it makes.
struct ChannelPlan {
  std::array<int64_t, 2> operands;
  int64_t bias;
  int64_t largest_sum;
};

// Its memory holds the epilogue's constants, and then the operands.
class ElementwiseOperator : public Operator {
 public:
  ElementwiseOperator(const char* name, Kernel<ElementwiseJob> kernel, const Graph& graph,
                      int layer, int lanes, int step)
      : kernel_(kernel), epilogue_(graph, layer, lanes), job_{{}, step, nullptr} {
    name_ = name;
    work_ = work_by_rows(graph.shape_of(layer));
    work_.scratch_bytes = round_up(graph.shape_of(layer).channels, lanes) * sizeof(std::int32_t);
    weight_bytes_ =
        epilogue_.group_bytes() + round_up(graph.shape_of(layer).channels, lanes) * sizeof(Pair);
  }

  /// For integers, call it for each channel in turn. False if the sum might not fit.
  bool add_channel(const ChannelPlan& plan) {
    operands_.push_back(
        {static_cast<std::int16_t>(plan.operands[0]), static_cast<std::int16_t>(plan.operands[1])});
    bias_.push_back(static_cast<std::int32_t>(plan.bias));
    return plan.largest_sum + std::abs(plan.bias) <= INT32_MAX;
  }

  /// For a float sum whose second operand has `shared` channels.
  void weigh(const Shortcut& sum, int channels, int shared, int lanes) {
    factors_.resize(std::size_t{2} * round_up(channels, lanes));
    for (int channel = 0; channel < channels; ++channel) {
      float* pair = &factors_[2 * channel - channel % lanes];
      pair[0] = (channel < shared ? sum.alpha : 1) * sum.weight(0, channel, channels);
      pair[lanes] = sum.beta * sum.weight(1, channel, channels);
    }
    weight_bytes_ = epilogue_.group_bytes() + factors_.size() * sizeof(float);
  }

  void pack(std::byte* memory, ThreadPool& /*pool*/) override {
    std::byte* operands = memory + epilogue_.group_bytes();
    if (bias_.empty()) {
      job_.epilogue = epilogue_.pack(static_cast<const float*>(nullptr), memory);
      if (factors_.empty()) return;
      std::memcpy(operands, factors_.data(), factors_.size() * sizeof(float));
      job_.operands = operands;
      return;
    }
    job_.epilogue = epilogue_.pack(bias_.data(), memory);
    std::memcpy(operands, operands_.data(), operands_.size() * sizeof(Pair));
    job_.operands = operands;
  }

  void run(const Task& task, const View* /*inputs*/) const override { kernel_(job_, task); }

 private:
  using Pair = std::array<std::int16_t, 2>;

  Kernel<ElementwiseJob> kernel_;
  EpilogueBuilder epilogue_;
  ElementwiseJob job_;
  std::vector<Pair> operands_;
  std::vector<float> factors_;
  std::vector<std::int32_t> bias_;
};

}  // namespace

std::unique_ptr<Operator> make_elementwise(const Graph& graph, int layer,
                                           const KernelSet& kernels) {
  const Layer& self = graph.layers[layer];
  const IntegerLayer* integers = graph.integers_of(layer);
  const Shape& first = graph.shape_of(self.inputs.front());
  const Shape& last = graph.shape_of(self.inputs.back());
  const Format& first_format = graph.format_of(self.inputs.front());
  const Format& last_format = graph.format_of(self.inputs.back());

  const auto make = [&](const char* name, Kernel<ElementwiseJob> kernel, int step,
                        const auto& plan_channel) -> std::unique_ptr<Operator> {
    auto op =
        std::make_unique<ElementwiseOperator>(name, kernel, graph, layer, kernels.lanes, step);
    if (integers == nullptr) {
      if (const auto* sum = self.as<Shortcut>(); sum != nullptr && !sum->is_plain())
        op->weigh(*sum, self.shape.channels, last.channels, kernels.lanes);
      return op;
    }
    if (!has_vector_epilogue(*integers)) return nullptr;
    for (int channel = 0; channel < self.shape.channels; ++channel) {
      if (!op->add_channel(plan_channel(channel, stored_zero(first_format, channel),
                                        largest_stored(first_format))))
        return nullptr;
    }
    return op;
  };

  if (self.as<Shortcut>() != nullptr) {
    if (self.inputs.size() != 2 || last.width < first.width) return nullptr;
    return make("add", kernels.add, last.width / first.width,
                [&](int channel, int64_t zero, int64_t largest) {
                  const bool shared = channel < last.channels;
                  const int64_t a = integers->weights[2 * channel];
                  const int64_t b = shared ? integers->weights[2 * channel + 1] : 0;
                  const int64_t bias =
                      -a * zero - (shared ? b * stored_zero(last_format, channel) : 0);
                  return ChannelPlan{{a, b}, bias, (std::abs(a) + std::abs(b)) * largest};
                });
  }
  if (self.as<Multiply>() != nullptr) {
    if (first.channels != last.channels) return nullptr;
    return make("multiply", kernels.multiply, first.pixels() == 1 ? 0 : 1,
                [&](int channel, int64_t zero, int64_t largest) {
                  const int64_t other = stored_zero(last_format, channel);
                  return ChannelPlan{
                      {other, zero}, 0, (largest + std::abs(zero)) * (largest + std::abs(other))};
                });
  }
  const auto pixels = static_cast<int64_t>(first.pixels());
  return make("average pool", kernels.average_pool, 0,
              [&](int /*channel*/, int64_t zero, int64_t largest) {
                return ChannelPlan{{}, -zero * pixels, largest * pixels};
              });
}

}  // namespace yolo
