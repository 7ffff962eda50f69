// Where a frame's time goes. It drives an executor step by step, so a Session pays nothing for it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "measure/timings.hpp"
#include "measure/trace.hpp"
#include "yolo/model.hpp"

namespace yolo {

/// One call of a kernel, which may compute several layers.
struct StepProfile {
  int layer;  ///< -1 for the conversion of the input.
  int last_layer;
  std::string kernel;
  Shape shape;                  ///< Of its output.
  std::uint64_t multiply_adds;  ///< Of the plain convolution, whatever the algorithm saves.
  std::uint64_t bytes;          ///< Its inputs, output and weights as they are held, once each.
  Timings timings = {};

  /// Such as "4+5", or "input".
  std::string layers() const;
};

struct Profile {
  std::vector<StepProfile> steps;
  /// Only frames with a picture add to those around the network, and a classifier's to no
  /// `suppress`.
  Timings decode, resize, network, suppress;
  Trace trace;  ///< Of the first `kTracedFrames`.

  static constexpr int kTracedFrames = 100;
};

class Profiler {
 public:
  Profiler(const std::filesystem::path& path, const ModelOptions& options);
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;
  ~Profiler();

  /// A frame of the network alone, on the latest input.
  void set_input(const Tensor& input);
  void forward();

  /// A frame from an image file's bytes to its detections, by the default options.
  void run(std::string_view encoded);

  /// All the frames since the last call.
  Profile take();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace yolo
