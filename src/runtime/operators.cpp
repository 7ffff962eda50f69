#include "runtime/operators.hpp"

#include <algorithm>
#include <cstring>

#include "reference/integers.hpp"
#include "reference/reference.hpp"
#include "runtime/epilogue.hpp"
#include "runtime/values.hpp"

namespace yolo {
namespace {

struct Copy {
  std::size_t pixel_bytes;
  int repeat;
};

void copy_rows(const Copy& job, const Task& task) {
  const View& input = task.input;
  const View& output = task.output;
  for (std::ptrdiff_t y = task.blocks.begin; y < task.blocks.end; ++y) {
    const std::byte* from = pixel_at(input, y / job.repeat * input.width);
    std::byte* to = pixel_at(output, y * output.width);
    for (int x = 0; x < input.width; ++x, from += input.pitch) {
      for (int copy = 0; copy < job.repeat; ++copy, to += output.pitch)
        std::memcpy(to, from, job.pixel_bytes);
    }
  }
}

void activate_rows(const Layer* const& layer, const Task& task) {
  const View& view = task.output;
  for (int pixel = task.blocks.begin * view.width; pixel < task.blocks.end * view.width; ++pixel)
    reference::activate_pixel(*layer, reinterpret_cast<float*>(pixel_at(view, pixel)), 1);
}

void step_rows(const Positive& /*step*/, const Task& task) {
  const View& view = task.output;
  for (int pixel = task.blocks.begin * view.width; pixel < task.blocks.end * view.width; ++pixel) {
    const auto* from = reinterpret_cast<const float*>(pixel_at(task.input, pixel));
    std::transform(from, from + view.channels, reinterpret_cast<float*>(pixel_at(view, pixel)),
                   [](float x) { return x > 0 ? 1.F : 0.F; });
  }
}

void quantize_plainly(const Format& format, const Task& task) {
  auto* planes = reinterpret_cast<float*>(task.scratch);
  to_planes(task.input, Format{}, planes);
  from_planes(planes, format, task.output);
}

void dequantize_rows(const Format& format, const Task& task) {
  dequantize(task.input, format, task.blocks, task.output);
}

// Its scratch holds a pointer to each input, then their planes, then the output's.
template <class Number>
class ReferenceOperator : public Operator {
 public:
  ReferenceOperator(const Graph& graph, int layer) : graph_(graph), layer_(layer) {
    name_ = "reference";
    work_.scratch_bytes = graph.layers[layer].shape.count() * sizeof(Number);
    for (const int input : graph.layers[layer].inputs) {
      work_.scratch_bytes += sizeof(Number*) + graph.shape_of(input).count() * sizeof(Number);
    }
  }

  void run(const Task& task, const View* inputs) const override {
    const std::vector<int>& tensors = graph_.layers[layer_].inputs;
    auto** pointers = reinterpret_cast<Number**>(task.scratch);
    auto* planes = reinterpret_cast<Number*>(pointers + tensors.size());
    for (std::size_t index = 0; index < tensors.size(); ++index) {
      to_planes(inputs[index], graph_.format_of(tensors[index]), pointers[index] = planes);
      planes += graph_.shape_of(tensors[index]).count();
    }
    reference::evaluate(graph_, layer_, pointers, planes);
    from_planes(planes, graph_.format_of(layer_), task.output);
  }

 private:
  const Graph& graph_;
  int layer_;
};

}  // namespace

std::unique_ptr<Operator> make_copy(const Shape& output, int value_bytes, int repeat) {
  const Copy job{static_cast<std::size_t>(output.channels) * value_bytes, repeat};
  return make_operator("copy", copy_rows, job, work_by_rows(output));
}

std::unique_ptr<Operator> make_activation(const Layer& layer) {
  Work work = work_by_rows(layer.shape);
  work.cycles *= 40;
  return make_operator("activation", activate_rows, &layer, work);
}

std::unique_ptr<Operator> make_positive(const Shape& shape) {
  return make_operator("positive", step_rows, Positive{}, work_by_rows(shape));
}

std::unique_ptr<Operator> make_quantize(const Shape& shape, const Format& format,
                                        const KernelSet* kernels) {
  if (kernels == nullptr || !format.rounds_up_and_saturates()) {
    Work work;
    work.scratch_bytes = shape.count() * sizeof(float);
    return make_operator("quantize", quantize_plainly, format, work);
  }
  const std::int32_t zero = format.zeros.front();
  const QuantizeJob job{1 / format.scales.front(), static_cast<float>(format.lowest() - zero),
                        static_cast<float>(format.highest() - zero), stored_zero(format, 0)};
  return make_operator("quantize", kernels->quantize, job, work_by_rows(shape));
}

std::unique_ptr<Operator> make_dequantize(const Shape& shape, const Format& format) {
  return make_operator("dequantize", dequantize_rows, format, work_by_rows(shape));
}

std::unique_ptr<Operator> make_reference(const Graph& graph, int layer) {
  if (graph.format_of(layer).is_integer())
    return std::make_unique<ReferenceOperator<std::int32_t>>(graph, layer);
  return std::make_unique<ReferenceOperator<float>>(graph, layer);
}

}  // namespace yolo
