#include "graph/activation.hpp"

#include <algorithm>
#include <array>
#include <limits>

namespace yolo {
namespace {

// In the order of the enumeration.
constexpr std::array<std::string_view, 23> kNames = {"linear",
                                                     "leaky",
                                                     "relu",
                                                     "relu6",
                                                     "logistic",
                                                     "swish",
                                                     "mish",
                                                     "relie",
                                                     "ramp",
                                                     "tanh",
                                                     "loggy",
                                                     "hard_mish",
                                                     "elu",
                                                     "selu",
                                                     "gelu",
                                                     "hardtan",
                                                     "lhtan",
                                                     "plse",
                                                     "stair",
                                                     "prelu",
                                                     "normalize_channels",
                                                     "normalize_channels_softmax",
                                                     "normalize_channels_softmax_maxval"};

}  // namespace

std::optional<RampShape> ramp_of(Activation activation) {
  constexpr float kNone = std::numeric_limits<float>::infinity();
  switch (activation) {
    case Activation::kLinear:
      return RampShape{1, kNone};
    case Activation::kLeaky:
      return RampShape{0.1F, kNone};
    case Activation::kRelie:
      return RampShape{0.01F, kNone};
    case Activation::kRelu:
      return RampShape{0, kNone};
    case Activation::kRelu6:
      return RampShape{0, 6};
    default:
      return std::nullopt;
  }
}

std::optional<Activation> activation_named(std::string_view name) {
  if (name == "revleaky") return Activation::kLeaky;
  const auto* found = std::find(kNames.begin(), kNames.end(), name);
  if (found == kNames.end()) return std::nullopt;
  return static_cast<Activation>(found - kNames.begin());
}

std::string_view name_of(Activation activation) {
  return kNames.at(static_cast<std::size_t>(activation));
}

}  // namespace yolo
