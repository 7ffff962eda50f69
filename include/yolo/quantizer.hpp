#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "yolo/export.h"
#include "yolo/image.hpp"
#include "yolo/model.hpp"

namespace yolo {

YOLO_API std::vector<std::string> quantization_schemes();

struct QuantizeOptions {
  std::string scheme = "int8";
  bool fast = false;              ///< Round each weight on its own.
  std::optional<bool> letterbox;  ///< By default as the cfg says. The model remembers it.
  Resize resize = Resize::kDarknet;
  bool even_pairs = true;  ///< Give up a trace of accuracy for faster 8-bit layers on AVX2.

  // For the `dpu` and `fixed` schemes. docs/fixed-point.md explains them.
  std::filesystem::path settings;    ///< A design's JSON file.
  std::vector<std::string> formats;  ///< Such as "16,8", "weights=8,1" or "13.activations=16,6".
  std::string method;                ///< "min-diff" or "non-overflow", for positions left open.
  std::optional<bool> aids;  ///< Equalise, compensate and correct; by default only for `dpu`.
  std::filesystem::path import_map;  ///< Of your own integers and positions: see docs/compare.md.
};

/// An integer of `bits` bits that stands for itself over 2^position.
struct FixedPoint {
  int bits = 0;
  int position = 0;
};

/// How a layer came out, on up to eight of the calibration images.
struct LayerQuality {
  int layer = 0;
  std::string type;
  int bits = 0;
  float smallest_scale = 0;  ///< Over its channels.
  float largest_scale = 0;
  std::optional<FixedPoint> weights = std::nullopt;  ///< For a convolution in `dpu` or `fixed`.
  std::optional<FixedPoint> biases = std::nullopt;
  /// In decibels, against the float network; errors accumulate. None without images.
  std::optional<double> signal_to_noise = std::nullopt;
  std::optional<double> saturated = std::nullopt;  ///< The share of float values out of range.
};

struct BestFormat {
  int integer_bits = 0;  ///< ap_fixed's I.
  double loss = 0;       ///< sum(error^2) / sum(value^2), estimated from a sample.
};

/// What one format for all layers loses of the float network's values, at best.
struct WidthLosses {
  int bits = 0;
  BestFormat weights;
  BestFormat biases;
  BestFormat activations;
};

/// Makes an integer model from a Darknet one and unlabelled pictures like those it will see.
class YOLO_API Quantizer {
 public:
  explicit Quantizer(const std::filesystem::path& cfg, const QuantizeOptions& options = {},
                     const ModelOptions& model = {});
  Quantizer(Quantizer&& other) noexcept;
  Quantizer& operator=(Quantizer&& other) noexcept;
  ~Quantizer();

  Shape input_shape() const;
  const std::vector<std::string>& warnings() const;

  /// False if the options leave nothing for images to decide.
  bool needs_images() const;

  /// A few dozen are enough. Memory does not grow with their number.
  void add(const ImageView& image);
  /// The network's input as it is.
  void add(const Tensor& input);

  /// Writes a `.safetensors` file, whole or not at all, that `Model::load` opens. `progress` is
  /// told how many layers are done, and of how many.
  std::vector<LayerQuality> save(const std::filesystem::path& path,
                                 const std::function<void(int, int)>& progress = {});

  /// For choosing a width in the `fixed` scheme. `formats` come after those of the options.
  WidthLosses losses(int bits) const;
  Model model(const std::vector<std::string>& formats);
  Model float_model() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace yolo
