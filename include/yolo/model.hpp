#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "yolo/export.h"
#include "yolo/tensor.hpp"

namespace yolo {

constexpr int kMaxThreads = 1024;

struct ModelOptions {
  std::filesystem::path weights;  ///< By default, the .weights of the cfg's stem, beside it.
  std::filesystem::path names;    ///< Likewise the .names, if there is one.
  std::optional<Size> size;       ///< Replaces the cfg's width and height.
  std::string isa;                ///< One of `instruction_sets()`; by default the last.
  int threads = 0;                ///< For loading; 0 is every core that the process may use.
  bool random_weights = false;    ///< Seeded noise in place of a weights file, for timing.
  /// Keeps weights untransformed, in a quarter of the memory or less, and runs more slowly. It is
  /// also chosen by itself if the model would not fit otherwise.
  bool low_memory = false;
  /// Layers to read with `Session::tensor`, by Darknet's numbers. The others share their memory,
  /// and some are never stored at all.
  std::vector<int> keep;
};

/// "reference", then the tuned back ends that this CPU can run, the fastest last.
YOLO_API std::vector<std::string> instruction_sets();

/// A network, ready to run. It is immutable: copies share it, and so may any number of threads.
class YOLO_API Model {
 public:
  /// Opens a Darknet .cfg, or a quantised .safetensors.
  static Model load(const std::filesystem::path& path, const ModelOptions& options = {});

  /// The same from the contents of files, which need not outlive the call.
  static Model from_darknet(std::string_view cfg, std::string_view weights,
                            std::string_view names = {}, const ModelOptions& options = {});
  static Model from_quantized(std::string_view safetensors, const ModelOptions& options = {});

  Shape input_shape() const;
  int layer_count() const;
  bool is_detector() const;
  std::string scheme() const;  ///< "float", or the one that it was quantised with.
  const std::string& isa() const;
  bool low_memory() const;

  /// One for each class: its name, or without names its number.
  const std::vector<std::string>& labels() const;

  /// What was odd about the files, but did not stop them loading.
  const std::vector<std::string>& warnings() const;

 private:
  friend class Quantizer;
  friend class Session;
  struct State;

  explicit Model(std::shared_ptr<const State> state);

  std::shared_ptr<const State> state_;
};

struct LayerInfo {
  std::string type;     ///< Darknet's name for the section.
  std::string details;  ///< Its window, sources and activation, for people to read.
  std::string kernel;   ///< What computes it; empty if nothing needs to.
  Shape shape;
  std::uint64_t multiply_adds = 0;
  std::uint64_t parameters = 0;  ///< Floats in the weights file.
};

struct ModelInfo {
  Shape input;
  std::string scheme;
  std::string isa;
  bool low_memory = false;
  std::vector<LayerInfo> layers;
  std::size_t weight_bytes = 0;   ///< As the kernels hold them, once for all sessions.
  std::size_t tensor_bytes = 0;   ///< For each session.
  std::size_t scratch_bytes = 0;  ///< For each thread of a session.
  std::vector<std::string> warnings;
};

/// What `Model::load` would make of a file. A cfg needs no weights for it.
YOLO_API ModelInfo describe(const std::filesystem::path& path, const ModelOptions& options = {});

}  // namespace yolo
