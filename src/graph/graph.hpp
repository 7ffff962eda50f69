// A network as a list of layers, one for each section of its cfg.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "graph/activation.hpp"
#include "graph/integers.hpp"
#include "graph/window.hpp"
#include "yolo/error.hpp"
#include "yolo/tensor.hpp"

namespace yolo {

/// Also a fully connected layer, whose window covers its input, and any layer that is linear in
/// each channel on its own.
struct Convolution {
  struct Uniform {
    float weight;
    float bias;
  };

  Window window;
  int filters = 1;
  int groups = 1;
  std::vector<float> weights = {};  ///< [filter][channel of its group][y][x], normalisation folded
  std::vector<float> bias = {};
  bool binary = false;  ///< It reads +1 for a positive input, and -1 for any other or for padding.
  std::optional<Uniform> uniform = std::nullopt;  ///< Set if its section dictates the weights.
};

/// A convolution with other weights at each position.
struct LocalConvolution {
  Window window;
  int filters = 1;
  std::vector<float> weights = {};  ///< [position][filter][channel][y][x]
  std::vector<float> bias = {};     ///< [filter][position]
};

/// Also a crop, as a window of one pixel with negative padding.
struct MaxPool {
  Window window;
};

/// Channel c is the maximum of those that leave c when divided by `channels`.
struct ChannelMax {
  int channels = 1;
};

/// The mean of the cells of a window that lie inside the input.
struct WindowAverage {
  Window window;
};

/// Local response normalisation: x * (kappa + alpha * the squares of its neighbours) ^ -beta.
struct ResponseNorm {
  int size = 1;
  float alpha = 0;
  float beta = 0;
  float kappa = 1;
};

/// The mean of each channel.
struct AveragePool {};

/// Concatenates block `group` of `groups` from each input.
struct Route {
  int groups = 1;
  int group = 0;
};

/// Adds the later inputs to the first where they overlap, as `alpha * first + beta * later`.
struct Shortcut {
  float alpha = 1;
  float beta = 1;
  bool weighted = false;
  std::vector<float> weights = {};  ///< Further factors, if it is weighted: [input][channel].

  bool is_plain() const { return alpha == 1 && beta == 1 && !weighted; }
  float weight(std::size_t input, int channel, int channels) const {
    return weights.empty() ? 1 : weights[input * channels + channel];
  }
};

/// The second input times the first, which is repeated along any axis of length 1.
struct Multiply {};

/// Nearest neighbour; a negative stride sums blocks instead.
struct Upsample {
  int stride = 2;
  float scale = 1;
};

struct Reorg {
  enum class Kind { kSpaceToDepth, kDepthToSpace, kYolov2 };
  Kind kind = Kind::kSpaceToDepth;
  int stride = 1;
};

/// Each class's parent, which comes before it, or -1. A run of siblings takes one softmax.
using ClassTree = std::vector<int>;

struct Softmax {
  int groups = 1;
  float temperature = 1;
  bool spatial = false;  ///< Across the channels of each pixel, and not along the flattened input.
  ClassTree tree = {};
};

struct Identity {};

/// 1 for a positive value, or else 0. No section has it; plans use it for binary convolutions.
struct Positive {};

/// Reads its input as, for each anchor: x, y, width, height, objectness, then the classes. In a
/// Gaussian head, an uncertainty follows each of the first four.
struct Head {
  enum class Kind { kYolo, kRegion, kGaussian, kGrid };
  enum class Field { kOffset, kSize, kUncertainty, kObjectness, kClass };
  struct Anchor {
    float width;
    float height;
  };

  Kind kind = Kind::kYolo;
  int classes = 0;
  std::vector<Anchor> anchors = {};  ///< In network pixels; for a region, in cells.
  float scale_xy = 1;
  bool new_coords = false;  ///< The input has passed through a logistic already.
  bool softmax = false;     ///< A region's or a grid's classes take a softmax.
  /// If set, suppression subtracts this power of the centres' relative distance from IoU.
  std::optional<float> distance_power = std::nullopt;
  ClassTree tree = {};
  float centre_shift = 0;  ///< From the point that is predicted to the centre, in box sizes.

  /// YOLOv1's grid has a flat input: [cell][class], then [cell][anchor] of objectness, then
  /// [cell][anchor][4] of boxes. Its anchors only count those boxes.
  int side = 0;
  bool squares_sizes = false;

  int coordinate_step() const { return kind == Kind::kGaussian ? 2 : 1; }
  int objectness() const { return 4 * coordinate_step(); }
  int first_class() const { return objectness() + 1; }
  int fields() const { return first_class() + classes; }
  Field field_of(int channel) const;
};

using Operation = std::variant<Convolution, LocalConvolution, MaxPool, ChannelMax, WindowAverage,
                               AveragePool, ResponseNorm, Route, Shortcut, Multiply, Upsample,
                               Reorg, Softmax, Identity, Positive, Head>;

/// Tensors go by the index of the layer that makes them; this one is the network's input.
constexpr int kNetworkInput = -1;

struct Layer {
  std::string type;  ///< Darknet's name for the section.
  Operation operation;
  std::vector<int> inputs;
  Activation activation = Activation::kLinear;  ///< Applied after the operation.
  Shape shape = {};
  std::vector<float> slopes = {};  ///< A PReLU's, by channel.
  /// Antialiasing, after the activation: binomial weights over each channel, padded with zeros.
  std::optional<Window> blur = std::nullopt;

  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&operation);
  }
};

/// A fault that another input size may cure.
class SizeError : public Error {
 public:
  using Error::Error;
};

struct Graph {
  Shape input;
  bool letterbox = false;
  std::vector<Layer> layers = {};
  std::optional<Quantization> integers = std::nullopt;  ///< If set, it replaces the float weights.
  std::vector<int> named_outputs = {};                  ///< Of a network without heads.

  int size() const { return static_cast<int>(layers.size()); }
  const Shape& shape_of(int tensor) const {
    return tensor == kNetworkInput ? input : layers[tensor].shape;
  }

  std::string scheme() const { return integers ? integers->scheme : "float"; }
  const Format& format_of(int tensor) const;
  /// None for a layer that computes in floats.
  const IntegerLayer* integers_of(int layer) const;
  const Datapath* datapath_of(int layer) const;

  /// Appends a layer and works out its shape, or throws if its inputs do not suit it.
  void add(Layer layer);

  /// Works out every shape again for another input. No layer's weights may depend on its size.
  void resize(const Shape& shape);

  /// What a layer's operation makes, before any blur.
  Shape unblurred_shape(int layer) const;

  Graph without_weights() const;

  std::vector<int> heads() const;

  /// The tensors that results are read from: each head's raw input, or else those that are named,
  /// or else the last layer.
  std::vector<int> outputs() const;

  /// For a convolution, the size of `weights`; otherwise 0.
  std::size_t weight_count(int layer) const;
  std::size_t local_weight_count(int layer) const;  ///< Likewise for a local one.
  std::uint64_t multiply_adds(int layer) const;
};

/// Throws unless a tensor of this shape is neither empty nor past the limits.
void check_shape(const Shape& shape);

/// The distance from a window's first tap to just past its last.
inline int extent(const Slide& slide) { return (slide.size - 1) * slide.dilation + 1; }

/// A blur's weight along one axis: 1 2 1 over 4, or 1 1 over 2.
inline float blur_weight(const Slide& slide, int tap) {
  return slide.size == 3 && tap != 1 ? 0.25F : 0.5F;
}

/// The windows that fit along an axis of `inputs`.
int outputs_along(const Slide& slide, int inputs);

/// The largest side, channel count, window or stride. It keeps products of two within an int.
constexpr int kMaxSide = 1 << 15;

}  // namespace yolo
