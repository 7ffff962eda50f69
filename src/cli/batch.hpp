// Runs a command over files, folders, lists and frames, with a line of results for each.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "cli/format.hpp"
#include "cli/resume.hpp"
#include "image/inputs.hpp"

namespace yolo::cli {

struct BatchArguments {
  std::vector<std::string> inputs;
  Shard shard;
  std::filesystem::path output;  ///< Empty for standard output.
  bool resume = false;
  bool overwrite = false;

  /// INPUT and --shard.
  void declare_inputs(CLI::App& command);
  /// -o FILE, --resume and --overwrite.
  void declare_output(CLI::App& command);
  /// Throws for wrong usage of those. For the command's callback.
  void check() const;
};

class Batch {
 public:
  /// Lists the inputs. `pictures` are the folders, or empty paths, that the command will save
  /// pictures in: those of an earlier run are not taken for inputs.
  explicit Batch(BatchArguments arguments, const std::vector<std::filesystem::path>& pictures = {});

  /// Those of every shard, so that all shards name their files alike.
  const InputList& inputs() const { return inputs_; }

  /// Each thread makes a worker with `start(its_threads)`, such as a session. It then takes whole
  /// inputs, decoding included, which keeps threads busier than sharing each.
  /// `process(worker, input)` gives the members of the input's line, apart from "image" and
  /// "frame"; if it throws, the line has "error". Lines are written in order. A full disk or a
  /// closed pipe stops all, and is thrown.
  template <class Start, class Process>
  Status run(int threads, const Start& start, const Process& process,
             const Format& format = JsonLines()) const {
    return run_workers(threads, format, [&](int share) -> Worker {
      return [&process, worker = std::make_shared<decltype(start(share))>(start(share))](
                 const Input& input) { return process(*worker, input); };
    });
  }

  using Worker = std::function<Json(const Input&)>;

 private:
  Status run_workers(int threads, const Format& format,
                     const std::function<Worker(int)>& start) const;
  void check_output() const;

  BatchArguments arguments_;
  InputList inputs_;
};

}  // namespace yolo::cli
