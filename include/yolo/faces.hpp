// The MTCNN face cascade (Zhang et al. 2016). docs/faces.md is the manual.
#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "yolo/export.h"
#include "yolo/quantizer.hpp"
#include "yolo/results.hpp"

namespace yolo {

/// The three networks, in order. Each name is the stem of its files in a cascade's folder.
constexpr int kFaceStages = 3;
constexpr std::array<const char*, kFaceStages> kFaceStageNames = {"pnet", "rnet", "onet"};

struct Landmark {
  float x = 0;
  float y = 0;
};

struct Face {
  float score = 0;
  Box box;  ///< In pixels of the image, and by default clipped to it.
  /// From left to right in the image: the eyes, the nose, and the corners of the mouth. They are
  /// never clipped.
  std::array<Landmark, 5> landmarks;
};

struct FaceOptions {
  static constexpr int kLeastMinSize = 6;
  static constexpr float kLargestFactor = 0.95F;

  int min_size = 20;      ///< The side of the smallest face to look for, in pixels.
  float factor = 0.709F;  ///< From one level of the pyramid to the next.
  std::array<float, kFaceStages> thresholds = {0.6F, 0.7F, 0.7F};  ///< Scores must be above these.
  float nms = 0.7F;  ///< A better face drops one if they share more of the smaller's area.
  bool clip = true;  ///< Cut boxes off at the edges of the image.
};

/// What the cascade did for one image.
struct FaceWork {
  std::vector<Size> levels;                          ///< Of the pyramid.
  std::array<std::size_t, kFaceStages> inputs = {};  ///< Windows, and then crops, that were scored.
  std::array<double, kFaceStages> milliseconds = {};
};

/// The three networks, ready to run. It is immutable: copies share it, and so may any threads.
class YOLO_API FaceModel {
 public:
  /// Opens a folder that tools/import-mtcnn or a `FaceQuantizer` wrote. Of the options, `isa`,
  /// `low_memory` and `random_weights` apply.
  static FaceModel load(const std::filesystem::path& folder, const ModelOptions& options = {});

  /// A stage's .cfg, or else its .safetensors, which opens like any model.
  static std::filesystem::path stage_file(const std::filesystem::path& folder, int stage);

  const std::string& scheme() const;  ///< "float", or the one that it was quantised with.
  const std::string& isa() const;
  const std::vector<std::string>& warnings() const;

 private:
  friend class FaceSession;
  struct State;

  explicit FaceModel(std::shared_ptr<const State> state);

  std::shared_ptr<const State> state_;
};

/// The memory and threads to run a cascade, for one thread of the caller at a time. Results do not
/// depend on the number of threads.
class YOLO_API FaceSession {
 public:
  /// 0 threads is every core that the process may use.
  explicit FaceSession(FaceModel model, int threads = 0);
  FaceSession(FaceSession&& other) noexcept;
  FaceSession& operator=(FaceSession&& other) noexcept;
  ~FaceSession();

  /// Faces come best first, in a vector that the next call reuses.
  const std::vector<Face>& detect(const ImageView& image, const FaceOptions& options = {});

  /// Of the latest image.
  const FaceWork& work() const;

  /// Runs the cascade, and gives up to `most` of each stage's inputs, evenly spaced from the most
  /// promising to the least. The first stage's are windows of the pyramid, of which the later half
  /// are from anywhere in it.
  std::array<std::vector<Tensor>, kFaceStages> stage_inputs(const ImageView& image,
                                                            std::size_t most,
                                                            const FaceOptions& options = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// How a stage came out of quantisation.
struct StageQuality {
  std::size_t inputs = 0;  ///< That it was calibrated on.
  std::vector<LayerQuality> layers;
  std::size_t file_bytes = 0;
  std::size_t parameter_bytes = 0;   ///< Weights and biases, as a small target would hold them.
  std::size_t activation_bytes = 0;  ///< The arena for one input.
};

/// Makes an integer cascade. Each stage is calibrated on what the float one gives it.
class YOLO_API FaceQuantizer {
 public:
  explicit FaceQuantizer(const std::filesystem::path& folder, const QuantizeOptions& options = {},
                         const ModelOptions& model = {});
  FaceQuantizer(FaceQuantizer&& other) noexcept;
  FaceQuantizer& operator=(FaceQuantizer&& other) noexcept;
  ~FaceQuantizer();

  const std::vector<std::string>& warnings() const;

  /// Some of the pictures must show faces.
  void add(const ImageView& image, const FaceOptions& options = {});

  /// Writes a .safetensors for each stage, in a folder that `FaceModel::load` then opens.
  std::array<StageQuality, kFaceStages> save(const std::filesystem::path& folder);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace yolo
