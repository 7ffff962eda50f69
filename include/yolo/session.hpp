#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "yolo/export.h"
#include "yolo/image.hpp"
#include "yolo/model.hpp"
#include "yolo/results.hpp"
#include "yolo/tensor.hpp"

namespace yolo {

struct DetectOptions {
  float threshold = 0.25F;        ///< Scores must be above this.
  float nms = 0.45F;              ///< A better box of its class drops one that it overlaps by more.
  std::optional<bool> letterbox;  ///< Keep the picture's proportions; by default as the cfg says.
  Resize resize = Resize::kDarknet;
  bool clip = true;  ///< Cut boxes off at the edges of the image.

  /// Also look at overlapping tiles, to find objects that are too small in the whole picture.
  bool tile = false;
  std::optional<Size> tile_size = {};  ///< In pixels of the image; by default the network's input.
  float tile_overlap = 0.25F;          ///< As a share of a tile's side, from 0.1 to 0.9.
};

struct ClassifyOptions {
  int top = 5;
  Resize resize = Resize::kDarknet;
};

/// The memory and threads to run a model, for one thread of the caller at a time. Results do not
/// depend on the number of threads.
class YOLO_API Session {
 public:
  /// 0 threads is every core that the process may use.
  explicit Session(Model model, int threads = 0);
  Session(Session&& other) noexcept;
  Session& operator=(Session&& other) noexcept;
  ~Session();

  /// Results come best first, in a vector that the next call reuses.
  const std::vector<Detection>& detect(const ImageView& image, const DetectOptions& options = {});
  const std::vector<Classification>& classify(const ImageView& image,
                                              const ClassifyOptions& options = {});

  /// The network alone. `forward` runs on the latest input, from here or from an image.
  void set_input(const Tensor& input);
  void forward();

  /// The raw input of each head or, without heads, the last layer.
  std::vector<Tensor> outputs() const;

  /// The latest output of a layer that `ModelOptions::keep` names: as real values, or as the
  /// integers that a quantised model holds.
  Tensor tensor(int layer) const;
  IntegerTensor integers(int layer) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace yolo
