// Every layer's exact values, for checking hardware against. docs/golden.md is the manual.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "yolo/export.h"
#include "yolo/session.hpp"

namespace yolo {

/// A tensor in channel, row, column order. One of the two vectors is empty.
struct LayerValues {
  Shape shape;
  std::vector<std::int32_t> integers = {};
  std::vector<float> floats = {};
};

/// By the index of the layer that makes each, or GoldenModel::kInput.
using LayerTensors = std::map<int, LayerValues>;

struct LayerRange {
  int first = 0;
  std::optional<int> last = std::nullopt;  ///< It is included. By default, the network's last.
};

/// How a tensor lies in a file.
struct MemoryOptions {
  /// npy, bin, txt, hex, coe, mif or h. By default npy is written, and a file is read as its
  /// extension says.
  std::string format;
  std::string layout = "chw";  ///< Or hwc, or blocked:N.
  int values_per_word = 1;
};

enum class Stimulus {
  kRandom,    ///< Any integer of the format; as floats, from 0 to 1.
  kNoise,     ///< Real values from 0 to 1, like a picture's.
  kTies,      ///< Sums that lie halfway between two results of a rounding.
  kExtremes,  ///< The largest and smallest sums that the weights can make.
};

/// A model that runs layer by layer, for one thread of the caller at a time.
class YOLO_API GoldenModel {
 public:
  static constexpr int kInput = -1;

  explicit GoldenModel(const std::filesystem::path& path, const ModelOptions& options = {});
  GoldenModel(GoldenModel&& other) noexcept;
  GoldenModel& operator=(GoldenModel&& other) noexcept;
  ~GoldenModel();

  int layer_count() const;
  Shape shape(int layer) const;
  /// The layers whose outputs this one reads.
  const std::vector<int>& inputs(int layer) const;
  /// The layers that the detection heads read, which are the last that a board computes.
  std::vector<int> raw_heads() const;
  const std::vector<std::string>& warnings() const;

  /// The network's input, as `Session::detect` or `classify` would make it.
  LayerValues input(const ImageView& image, const DetectOptions& options = {}) const;
  /// A CHW .npy, or each of an NCHW one: real values, or the input's own integers.
  std::vector<LayerValues> read_inputs(const std::filesystem::path& path) const;
  /// A layer's output, or the network's input.
  LayerValues read(const std::filesystem::path& path, int layer,
                   const MemoryOptions& options = {}) const;
  /// Seeded values for all that the range reads. Ties and extremes aim at its first layer.
  LayerTensors stimulus(Stimulus kind, std::uint64_t seed, const LayerRange& range = {}) const;

  /// The outputs of the range. A layer that is supplied is not run, and nor is an earlier one that
  /// the range does not need. Throws, naming it, if a tensor is missing.
  LayerTensors run(LayerTensors supplied, const LayerRange& range = {});

  /// The detections in an image of this size, from `raw_heads()` as integers or as real values.
  std::vector<Detection> decode(const LayerTensors& tensors, Size image,
                                const DetectOptions& options = {}) const;

 private:
  friend class GoldenWriter;
  struct State;
  std::unique_ptr<State> state_;
};

struct GoldenOptions {
  MemoryOptions memory;
  std::string weight_layout = "oihw";   ///< Or hwio, ohwi, or tiled:INPUTSxOUTPUTS.
  std::optional<int> weights_per_word;  ///< By default, as many as other values.
  bool accumulators = false;            ///< Also the sums before the activation.
  LayerRange layers;
  bool subfolders = false;  ///< One for each case. Without them, a set has a single case.
  std::vector<std::filesystem::path> keep;  ///< Files that must not be replaced, such as inputs.
  std::string c_prefix;  ///< Starts the names of C arrays, so that several sets fit in one program.
};

/// Writes a golden set in place of any that the folder holds. Nothing else there is touched, and
/// the old set stays until `finish`. The model must outlive it.
class YOLO_API GoldenWriter {
 public:
  GoldenWriter(GoldenModel& model, const std::filesystem::path& folder,
               const GoldenOptions& options = {});
  GoldenWriter(GoldenWriter&& other) noexcept;
  GoldenWriter& operator=(GoldenWriter&& other) noexcept;
  ~GoldenWriter();

  /// Runs a case as `GoldenModel::run` does. Returns the folder that it will have.
  std::filesystem::path add(const std::string& name, LayerTensors supplied);
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace yolo
