// Functions of single values. None uses libm's approximations, so all machines agree on them.
#include <algorithm>
#include <cmath>

#include "base/numbers.hpp"
#include "reference/reference.hpp"

namespace yolo::reference {
namespace {

double logistic(double x) { return 1 / (1 + portable::exp(-x)); }
double tanh(double x) { return 2 * logistic(2 * x) - 1; }

// tanh(ln(1 + e^x)), in a form that does not cancel far below zero.
double tanh_of_softplus(double x) {
  const double power = portable::exp(std::min(x, 40.0));
  return power * (power + 2) / (power * (power + 2) + 2);
}

double activate_exactly(Activation activation, double x) {
  switch (activation) {
    case Activation::kLinear:
      return x;
    case Activation::kLeaky:
      return x > 0 ? x : 0.1 * x;
    case Activation::kRelu:
      return std::max(x, 0.0);
    case Activation::kRelu6:
      return std::clamp(x, 0.0, 6.0);
    case Activation::kLogistic:
      return logistic(x);
    case Activation::kSwish:
      return x * logistic(x);
    case Activation::kMish:
      return x * tanh_of_softplus(x);
    case Activation::kRelie:
      return x > 0 ? x : 0.01 * x;
    case Activation::kRamp:
      return std::max(x, 0.0) + 0.1 * x;
    case Activation::kTanh:
      return tanh(x);
    case Activation::kLoggy:
      return 2 * logistic(x) - 1;
    case Activation::kHardMish:
      return x > 0 ? x : std::max(x, -2.0) * (std::max(x, -2.0) / 2 + 1);
    case Activation::kElu:
      return x >= 0 ? x : portable::exp(x) - 1;
    case Activation::kSelu:
      return 1.0507 * (x >= 0 ? x : 1.6732 * (portable::exp(x) - 1));
    case Activation::kGelu:
      return 0.5 * x * (1 + tanh(0.797885 * x + 0.035677 * x * x * x));
    case Activation::kHardtan:
      return std::clamp(x, -1.0, 1.0);
    case Activation::kLhtan:
      return std::clamp(x, 0.0, 1.0) + 0.001 * (x - std::clamp(x, 0.0, 1.0));
    case Activation::kPlse:
      return std::clamp(x, -4.0, 4.0) / 8 + 0.5 + 0.01 * (x - std::clamp(x, -4.0, 4.0));
    case Activation::kStair:
      return std::floor(x / 2) + (std::fmod(std::floor(x), 2) != 0 ? x - std::floor(x) : 0);
    case Activation::kPrelu:
    case Activation::kShareOfRelu:
    case Activation::kShareOfExp:
    case Activation::kShareOfShiftedExp:
      break;
  }
  return x;
}

// Each channel's share of a total, to which Darknet adds a little.
void share_out(Activation activation, float* values, int count, std::size_t step) {
  double largest = values[0];
  for (int i = 1; i < count; ++i) largest = std::max<double>(largest, values[i * step]);
  constexpr double kLargestPower = 600;  // Keeps the total finite.
  const double shift = activation == Activation::kShareOfShiftedExp
                           ? largest
                           : std::max(largest - kLargestPower, 0.0);
  const auto part = [&](double x) {
    return activation == Activation::kShareOfRelu ? std::max(x, 0.0) : portable::exp(x - shift);
  };
  double total = 1e-4;
  for (int i = 0; i < count; ++i) total += part(values[i * step]);
  for (int i = 0; i < count; ++i)
    values[i * step] = static_cast<float>(part(values[i * step]) / total);
}

}  // namespace

float activate(Activation activation, float x) {
  return static_cast<float>(activate_exactly(activation, x));
}

void activate_pixel(const Layer& layer, float* values, std::size_t step) {
  const int channels = layer.shape.channels;
  if (spans_channels(layer.activation)) return share_out(layer.activation, values, channels, step);
  for (int channel = 0; channel < channels; ++channel) {
    float& x = values[channel * step];
    x = layer.activation != Activation::kPrelu ? activate(layer.activation, x)
        : x > 0                                ? x
                                               : layer.slopes[channel] * x;
  }
}

void softmax(const float* input, float* output, int count, std::size_t step, float temperature) {
  float largest = input[0];
  for (int i = 1; i < count; ++i) largest = std::max(largest, input[i * step]);
  double sum = 0;
  for (int i = 0; i < count; ++i) {
    output[i * step] = static_cast<float>(portable::exp((input[i * step] - largest) / temperature));
    sum += output[i * step];
  }
  for (int i = 0; i < count; ++i) output[i * step] = static_cast<float>(output[i * step] / sum);
}

void softmax(const ClassTree& tree, const float* input, float* output, int count, std::size_t step,
             float temperature) {
  for (int first = 0, end = 1; end <= count; ++end) {
    if (end < count && (tree.empty() || tree[end] == tree[first])) continue;
    softmax(input + first * step, output + first * step, end - first, step, temperature);
    first = end;
  }
}

void multiply_down(const ClassTree& tree, float* probabilities) {
  for (std::size_t id = 0; id < tree.size(); ++id) {
    if (tree[id] >= 0) probabilities[id] *= probabilities[tree[id]];
  }
}

float head_probability(const Head& head, float raw) {
  return head.new_coords ? raw : activate(Activation::kLogistic, raw);
}

float head_offset(const Head& head, float raw) {
  return head_probability(head, raw) * head.scale_xy - (head.scale_xy - 1) / 2;
}

}  // namespace yolo::reference
