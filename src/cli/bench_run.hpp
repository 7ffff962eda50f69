// What `bench` does with one back end.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "eval/dataset.hpp"
#include "measure/energy.hpp"
#include "measure/profile.hpp"

namespace yolo::cli {

/// The pictures that every back end runs on, held as their files' bytes.
struct Workload {
  /// With `labels`, one argument that is a labelled dataset is read as such. Prints what fails.
  Workload(const std::vector<std::string>& arguments, bool labels);

  std::vector<std::string> pictures;
  std::optional<Dataset> dataset;
  bool all_good = true;
};

/// The peak of a process that does nothing but load the model and run its network.
std::optional<std::uint64_t> memory_to_run(const ModelArguments& source);

inline double percentile(const Timings& timings, int percent) {
  return rounded(timings.percentile(percent), 4);
}

/// `runs` is of the network, or 0 for a second's worth.
class BackEnd {
 public:
  BackEnd(const ModelArguments& source, const Workload& workload);

  const Model& model() const { return model_; }

  /// The members that `bench --json` always has, and those for pictures.
  Json time(int runs);
  /// The next picture, from its bytes to its results; without any, the network alone.
  void frame();

 private:
  void run(const Image& image);
  Image decode(const std::string& picture) const;

  const Workload& workload_;
  int threads_;
  Model model_;
  Session session_;
  std::size_t next_ = 0;
};

Profile profile_frames(const ModelArguments& source, const Shape& input, const Workload& workload,
                       int runs);

}  // namespace yolo::cli
