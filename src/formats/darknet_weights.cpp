// The .weights file: a header, then each layer's floats, with no shapes and no checksum.
#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <random>

#include "base/numbers.hpp"
#include "base/text.hpp"
#include "formats/darknet.hpp"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "weights are read as they are stored");

namespace yolo {
namespace {

struct Header {
  std::uint64_t bytes;
  bool transposed_connected;
  bool unbiased_batchnorm = false;
};

Header read_header(std::istream& stream) {
  std::array<std::int32_t, 2> version{};
  stream.read(reinterpret_cast<char*>(version.data()), sizeof version);
  const auto [major, minor] = version;
  const bool legacy = major > 1000 || minor > 1000;
  const bool wide_counter = !legacy && std::int64_t{major} * 10 + minor >= 2;
  return {wide_counter ? 20U : 16U, legacy};
}

bool all_finite(const std::vector<float>& values) {
  int faults = 0;  // Counted, with no early exit, so that the loop is vectorised.
  for (const float value : values) faults += static_cast<int>(!(std::abs(value) <= FLT_MAX));
  return faults == 0;
}

std::vector<float> transposed(const std::vector<float>& matrix, std::size_t columns) {
  std::vector<float> result(matrix.size());
  const std::size_t rows = matrix.size() / columns;
  for (std::size_t at = 0; at < matrix.size(); ++at) {
    result[at % columns * rows + at / columns] = matrix[at];
  }
  return result;
}

// Calls `change(filter, first weight, end)`.
template <class Change>
void for_each_filter(Convolution& conv, const Change& change) {
  const std::size_t length = conv.weights.size() / conv.filters;
  float* weights = conv.weights.data();
  for (int filter = 0; filter < conv.filters; ++filter, weights += length)
    change(filter, weights, weights + length);
}

void binarize(Convolution& conv) {
  for_each_filter(conv, [](int /*filter*/, float* first, float* end) {
    const double sizes = std::accumulate(
        first, end, 0.0, [](double sum, float weight) { return sum + std::abs(weight); });
    const auto mean = static_cast<float>(sizes / static_cast<double>(end - first));
    std::transform(first, end, first, [=](float weight) { return weight > 0 ? mean : -mean; });
  });
}

// The engine's inputs are pixels over 255.
void fold_input_scaling(const InputScaling& scaling, Convolution& conv) {
  for_each_filter(conv, [&](int filter, float* first, float* end) {
    const double sum = std::accumulate(first, end, 0.0);
    conv.bias[filter] = static_cast<float>(conv.bias[filter] - sum * scaling.mean * scaling.scale);
    std::transform(first, end, first, [&](float weight) {
      return static_cast<float>(255.0 * weight * scaling.scale);
    });
  });
}

// From [input], or [input][channel], as stored.
std::vector<float> shortcut_factors(const std::vector<float>& stored, const Layer& layer,
                                    Storage::Normalization normalization) {
  const auto inputs = static_cast<Eigen::Index>(layer.inputs.size());
  const Eigen::Index rows = static_cast<Eigen::Index>(stored.size()) / inputs;
  Eigen::ArrayXXd parts = Eigen::ArrayXXf::Map(stored.data(), rows, inputs).cast<double>();
  if (normalization == Storage::Normalization::kRelu) parts = parts.max(0.001);
  if (normalization == Storage::Normalization::kSoftmax)
    parts = (parts.colwise() - parts.rowwise().maxCoeff().eval()).unaryExpr(&portable::exp);
  if (normalization != Storage::Normalization::kNone)
    parts.colwise() /= (parts.rowwise().sum() + 1e-4).eval();
  const Eigen::ArrayXXf factors = parts.replicate(layer.shape.channels / rows, 1).cast<float>();
  return {factors.data(), factors.data() + factors.size()};
}

std::size_t stored_factors(const Layer& layer, const Storage& storage) {
  return storage.weighting == Storage::Weighting::kNone
             ? 0
             : layer.inputs.size() * (storage.weighting == Storage::Weighting::kPerChannel
                                          ? layer.shape.channels
                                          : 1);
}

// Those that a layer's section dictates, or else noise that keeps activations near 1.
void invent_weights(Graph& graph, int index, std::minstd_rand& random) {
  // The standard's distributions differ between libraries; its engines do not.
  const auto fill = [&](std::vector<float>& values, std::size_t count, float limit) {
    const float step = 2 * limit / static_cast<float>(std::minstd_rand::max());
    values.resize(count);
    for (float& value : values) value = static_cast<float>(random()) * step - limit;
  };
  const auto fill_filters = [&](auto& operation, std::size_t weights, std::size_t filters) {
    const std::size_t taps = weights / filters;
    fill(operation.weights, weights, std::sqrt(3 / static_cast<float>(taps)));
    fill(operation.bias, filters, 0.2F);
  };
  Layer& layer = graph.layers[index];
  if (auto* conv = std::get_if<Convolution>(&layer.operation)) {
    if (conv->uniform) {
      conv->weights.assign(graph.weight_count(index), conv->uniform->weight);
      conv->bias.assign(conv->filters, conv->uniform->bias);
      return;
    }
    fill_filters(*conv, graph.weight_count(index), conv->filters);
    if (conv->binary) binarize(*conv);
    if (layer.activation == Activation::kPrelu) fill(layer.slopes, conv->filters, 1.25F);
  } else if (auto* local = std::get_if<LocalConvolution>(&layer.operation)) {
    fill_filters(*local, graph.local_weight_count(index), layer.shape.count());
  } else if (auto* shortcut = std::get_if<Shortcut>(&layer.operation);
             shortcut != nullptr && shortcut->weighted) {
    fill(shortcut->weights, layer.inputs.size() * layer.shape.channels, 1);
  }
}

struct LayerWeights {
  DarknetNetwork& network;
  std::istream& stream;
  const Header& header;
  Place place;
  Graph& graph = network.graph;
  int index = place.layer;
  Layer& layer = graph.layers[index];
  const Storage& storage = network.storage[index];

  void fill() const {
    auto* conv = std::get_if<Convolution>(&layer.operation);
    if (auto* shortcut = std::get_if<Shortcut>(&layer.operation);
        shortcut != nullptr && shortcut->weighted) {
      const std::size_t count = stored_factors(layer, storage);
      shortcut->weights =
          shortcut_factors(storage.absent ? std::vector(count, 1.F) : read(count, "weights"), layer,
                           storage.normalization);
    } else if (storage.shared) {
      const Layer& source = graph.layers[*storage.shared];
      conv->weights = source.as<Convolution>()->weights;
      conv->bias = source.as<Convolution>()->bias;
      if (layer.activation == Activation::kPrelu) layer.slopes = source.slopes;
    } else if (network.parameter_count(index) == 0) {
      std::minstd_rand random(index + 1);
      invent_weights(graph, index, random);
    } else if (conv != nullptr) {
      read_convolution(*conv);
    } else {
      auto& local = std::get<LocalConvolution>(layer.operation);
      local.bias = read(layer.shape.count(), "biases");
      local.weights = read(graph.local_weight_count(index), "weights");
    }
  }

  std::vector<float> read(std::size_t count, const char* what) const {
    std::vector<float> values(count);
    const auto bytes = static_cast<std::streamsize>(count * sizeof(float));
    if (!stream.read(reinterpret_cast<char*>(values.data()), bytes)) {
      throw Error(place, "cannot be read");
    }
    if (!all_finite(values))
      throw Error(place, text("its ", what, " are not finite (NaN or infinity)"));
    return values;
  }

  void read_convolution(Convolution& conv) const {
    const bool connected = layer.type == "connected";
    const bool batchnorm = layer.type == "batchnorm";
    std::vector<double> gains;
    conv.bias = batchnorm && header.unbiased_batchnorm ? std::vector<float>(conv.filters)
                                                       : read(conv.filters, "biases");
    if (storage.normalized && !connected) gains = read_normalization(conv.bias);
    conv.weights =
        batchnorm ? std::vector(conv.filters, 1.F) : read(graph.weight_count(index), "weights");
    if (storage.normalized && connected) gains = read_normalization(conv.bias);
    if (connected ? header.transposed_connected : storage.flipped)
      conv.weights = transposed(conv.weights, conv.filters);
    if (storage.normalized) fold(gains, conv);
    if (layer.activation == Activation::kPrelu) layer.slopes = read(conv.filters, "slopes");
  }

  // Reads scale, mean and variance, folds them into the bias, and returns each filter's gain.
  std::vector<double> read_normalization(std::vector<float>& bias) const {
    const auto read_or = [&](float untrained, const char* what) {
      return storage.lacks_scales ? std::vector(bias.size(), untrained) : read(bias.size(), what);
    };
    const std::vector<float> scale = read_or(1, "scales");
    const std::vector<float> mean = read_or(0, "means");
    const std::vector<float> variance = read_or(0, "variances");
    std::vector<double> gains(bias.size());
    for (std::size_t filter = 0; filter < bias.size(); ++filter) {
      if (variance[filter] + 1e-5 <= 0) {
        throw Error(place, "a variance is negative: are these weights for another cfg?");
      }
      gains[filter] = scale[filter] / std::sqrt(variance[filter] + 1e-5);
      bias[filter] = static_cast<float>(bias[filter] - mean[filter] * gains[filter]);
    }
    return gains;
  }

  void fold(const std::vector<double>& gains, Convolution& conv) const {
    for_each_filter(conv, [&](int filter, float* first, float* end) {
      std::transform(first, end, first, [gain = gains[filter]](float weight) {
        return static_cast<float>(weight * gain);
      });
    });
    if (!all_finite(conv.weights) || !all_finite(conv.bias)) {
      throw Error(place, "its weights are not finite once normalised");
    }
  }
};

// Only the length tells whether a batchnorm layer has biases: in pjreddie's fork it has none.
void check_length(const DarknetNetwork& network, std::uint64_t file_bytes, const std::string& file,
                  Header& header) {
  Place place{file};
  std::uint64_t needed = header.bytes;
  std::uint64_t optional = 0;
  for (int layer = 0; layer < network.graph.size(); ++layer) {
    const std::uint64_t bytes = std::uint64_t{network.parameter_count(layer)} * sizeof(float);
    needed += bytes;
    if (network.graph.layers[layer].type == "batchnorm") optional += bytes / 4;
    if (needed > file_bytes && place.layer < 0) place.layer = layer;
  }
  header.unbiased_batchnorm = needed - optional == file_bytes;
  if (needed == file_bytes || header.unbiased_batchnorm) return;
  throw Error(place,
              text(needed > file_bytes ? "the file ends here: it" : "the file is too long: it",
                   " has ", file_bytes, " bytes and the cfg needs ", needed,
                   "; is it incomplete, or for another cfg?"));
}

}  // namespace

std::size_t DarknetNetwork::parameter_count(int layer) const {
  const Layer& self = graph.layers[layer];
  const Storage& stored = storage[layer];
  if (stored.absent) return 0;
  if (self.as<LocalConvolution>() != nullptr)
    return graph.local_weight_count(layer) + self.shape.count();
  const auto* conv = self.as<Convolution>();
  if (conv == nullptr || conv->uniform) return stored_factors(self, stored);
  const std::size_t by_filter = 1 + (stored.normalized && !stored.lacks_scales ? 3 : 0) +
                                (self.activation == Activation::kPrelu ? 1 : 0);
  return (self.type == "batchnorm" ? 0 : graph.weight_count(layer)) + by_filter * conv->filters;
}

void read_weights(DarknetNetwork& network, std::istream& stream, const std::string& file) {
  const std::streamoff file_bytes = stream.seekg(0, std::ios::end).tellg();
  if (file_bytes < 0) throw Error({file}, "must be a regular file, not a pipe");
  Header header = read_header(stream.seekg(0));
  check_length(network, file_bytes, file, header);
  stream.seekg(static_cast<std::streamoff>(header.bytes));
  for (int index = 0; index < network.graph.size(); ++index)
    LayerWeights{network, stream, header, {file, 0, index}}.fill();

  // Last, so that no layer shares these changes.
  for (Layer& layer : network.graph.layers) {
    auto* conv = std::get_if<Convolution>(&layer.operation);
    if (conv != nullptr && conv->binary) binarize(*conv);
  }
  if (network.input_scaling)
    fold_input_scaling(*network.input_scaling,
                       std::get<Convolution>(network.graph.layers.front().operation));
}

void randomize_weights(Graph& graph, unsigned seed) {
  std::minstd_rand random(seed + 1);
  for (int index = 0; index < graph.size(); ++index) invent_weights(graph, index, random);
}

}  // namespace yolo
