#include <algorithm>
#include <cmath>

#include "base/numbers.hpp"
#include "reference/operations.hpp"
#include "reference/reference.hpp"

namespace yolo::reference {
namespace {

struct FloatOperations : Operations<float> {
  using Operations::operator();

  void operator()(const Convolution& conv) const { convolve(conv, conv.weights.data(), conv.bias); }

  void operator()(const AveragePool& /*pool*/) const {
    sum_channels();
    const auto pixels = static_cast<float>(first.shape.pixels());
    output.fill([&](int channel, int y, int x) { return output(channel, y, x) / pixels; });
  }

  void operator()(const LocalConvolution& local) const {
    const Window& window = local.window;
    const int taps = window.y.size * window.x.size;
    Eigen::VectorXf values(first.shape.channels * taps);
    const float* weights = local.weights.data();
    const Planes<const float> bias{local.bias.data(), output.shape};
    for (int y = 0; y < output.shape.height; ++y) {
      for (int x = 0; x < output.shape.width; ++x) {
        Planes<float>{values.data(), {first.shape.channels, window.y.size, window.x.size}}.fill(
            [&](int channel, int tap_y, int tap_x) {
              return first.padded(channel, tap_position(window.y, y, tap_y),
                                  tap_position(window.x, x, tap_x));
            });
        for (int filter = 0; filter < local.filters; ++filter, weights += values.size())
          output(filter, y, x) =
              bias(filter, y, x) + values.dot(Eigen::VectorXf::Map(weights, values.size()));
      }
    }
  }

  void operator()(const WindowAverage& pool) const {
    output.fill([&](int channel, int y, int x) {
      float sum = 0;
      float cells = 0;
      first.for_window(pool.window, channel, y, x, [&](int /*tap_y*/, int /*tap_x*/, float value) {
        sum += value;
        cells += 1;
      });
      return sum / cells;
    });
  }

  // Darknet's running sum never adds the square of channel size/2, yet later takes it away.
  void operator()(const ResponseNorm& norm) const {
    const int channels = first.shape.channels;
    output.fill([&](int channel, int y, int x) {
      const auto square = [&](int at) { return 1.0 * first(at, y, x) * first(at, y, x); };
      double sum = norm.size / 2 < channels ? -square(norm.size / 2) : 0;
      const int last = std::min(channel + norm.size / 2, channels - 1);
      for (int at = std::max(channel - (norm.size - 1) / 2, 0); at <= last; ++at) sum += square(at);
      const double base = norm.kappa + norm.alpha * sum;
      return base > 0 ? static_cast<float>(first(channel, y, x) / portable::pow(base, norm.beta))
                      : NAN;
    });
  }

  void operator()(const Shortcut& shortcut) const {
    const int channels = output.shape.channels;
    output.fill([&](int channel, int y, int x) {
      return shortcut.weight(0, channel, channels) * first(channel, y, x);
    });
    for (std::size_t index = 1; index < layer.inputs.size(); ++index) {
      const float alpha = index == 1 ? shortcut.alpha : 1;
      overlay(index, [&](int channel, float sum, float value) {
        return alpha * sum + shortcut.beta * shortcut.weight(index, channel, channels) * value;
      });
    }
  }

  void operator()(const Upsample& upsample) const { resample(upsample, upsample.scale); }

  void operator()(const Softmax& operation) const {
    const std::size_t pixels = output.shape.pixels();
    const int count = output.shape.channels / operation.groups;
    for (int channel = 0; channel < output.shape.channels; channel += count) {
      for (std::size_t at = channel * pixels; at < (channel + 1) * pixels; ++at)
        softmax(operation.tree, first.data + at, output.data + at, count, pixels,
                operation.temperature);
    }
  }

  // What Darknet leaves in the layer, which is only part of the way to boxes.
  void operator()(const Head& head) const {
    if (head.kind == Head::Kind::kGrid) {
      (*this)(Identity{});
      for (int cell = 0; head.softmax && cell < head.side * head.side; ++cell) {
        float* classes = &output(cell * head.classes, 0, 0);
        softmax(classes, classes, head.classes, 1, 1);
      }
      return;
    }
    const bool region = head.kind == Head::Kind::kRegion;
    output.fill([&](int channel, int y, int x) {
      const Head::Field field = head.field_of(channel);
      const float raw = first(channel, y, x);
      if (field == Head::Field::kObjectness) return head_probability(head, raw);
      if (region || field == Head::Field::kSize) return raw;
      return field == Head::Field::kOffset ? head_offset(head, raw) : head_probability(head, raw);
    });
    if (!head.softmax) return;
    const std::size_t pixels = output.shape.pixels();
    for (int channel = head.first_class(); channel < output.shape.channels;
         channel += head.fields()) {
      for (std::size_t pixel = 0; pixel < pixels; ++pixel) {
        float* classes = &output(channel, 0, 0) + pixel;
        softmax(head.tree, classes, classes, head.classes, pixels, 1);
      }
    }
  }
};

void blur(const Window& window, const Planes<float>& input, const Planes<float>& output) {
  output.fill([&](int channel, int y, int x) {
    float sum = 0;
    input.for_window(window, channel, y, x, [&](int tap_y, int tap_x, float value) {
      sum += blur_weight(window.y, tap_y) * blur_weight(window.x, tap_x) * value;
    });
    return sum;
  });
}

}  // namespace

void evaluate(const Graph& graph, int layer, const float* const* inputs, float* output) {
  const Layer& self = graph.layers[layer];
  const Shape shape = graph.unblurred_shape(layer);
  std::vector<float> unblurred(self.blur ? shape.count() : 0);
  const Planes<float> sharp{self.blur ? unblurred.data() : output, shape};
  std::visit(FloatOperations{{graph, self, inputs, sharp}}, self.operation);
  if (self.activation != Activation::kLinear) {
    for (std::size_t pixel = 0; pixel < shape.pixels(); ++pixel)
      activate_pixel(self, sharp.data + pixel, shape.pixels());
  }
  if (self.blur) blur(*self.blur, sharp, {output, self.shape});
}

std::vector<Tensor> run(const Graph& graph, const Tensor& input) {
  std::vector<Tensor> outputs(graph.layers.size());
  for (int index = 0; index < graph.size(); ++index) {
    const Layer& layer = graph.layers[index];
    std::vector<const float*> inputs;
    inputs.reserve(layer.inputs.size());
    for (const int from : layer.inputs) {
      inputs.push_back((from == kNetworkInput ? input : outputs[from]).values.data());
    }
    outputs[index] = {layer.shape, std::vector<float>(layer.shape.count())};
    evaluate(graph, index, inputs.data(), outputs[index].values.data());
  }
  return outputs;
}

}  // namespace yolo::reference
