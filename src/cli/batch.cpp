#include "cli/batch.hpp"

#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <sstream>
#include <utility>

#include "base/files.hpp"
#include "base/system.hpp"
#include "base/text.hpp"
#include "base/workers.hpp"
#include "cli/progress.hpp"
#include "cli/results_writer.hpp"

namespace yolo::cli {
namespace {

Shard parse_shard(const std::string& value) {
  std::istringstream stream(value);
  Shard shard;
  char slash = 0;
  stream >> shard.index >> slash >> shard.count;
  if (stream.fail() || !stream.eof() || slash != '/' || shard.index < 1 ||
      shard.index > shard.count) {
    throw CLI::ValidationError("--shard", value + " is not I/N with I from 1 to N, such as 2/8");
  }
  return shard;
}

struct Outcome {
  std::vector<std::string> rows;
  std::string complaint;  // Empty if all went well.
};

Outcome attempt(const Batch::Worker& worker, Input& input, const Format& format) {
  Json line = {{"image", input.path}};
  if (input.frame > 0) line["frame"] = input.frame;
  std::string cause;
  try {
    // Once, for a command that decodes twice: a pipe's content would be gone.
    if (!input.bytes || !input.fault.empty()) input.bytes = input.read();
    Json members = worker(input);
    for (const auto& member : members.items()) line[member.key()] = std::move(member.value());
    return {format.rows(input, line), {}};
  } catch (const DiskFull&) {
    throw;
  } catch (const Error& error) {
    cause = error.place().file == input.path ? error.cause() : error.what();
  } catch (const std::bad_alloc&) {
    cause = "needs more memory than there is; try fewer --threads";
  } catch (const std::exception& error) {
    cause = error.what();
  }
  line["error"] = cause;
  const std::string frame = input.frame > 0 ? text(": frame ", input.frame) : "";
  return {format.rows(input, line), input.path + frame + ": " + cause};
}

// Numbers the inputs as threads take them, and writes their outcomes in that order.
class Conveyor {
 public:
  using Source = std::function<std::optional<Input>()>;

  Conveyor(Source source, ResultsWriter& writer, std::size_t total, int threads)
      : source_(std::move(source)),
        writer_(writer),
        most_ahead_(std::size_t{64} * threads),
        progress_(total, total == Progress::kEndless ? "frames" : "images") {}

  // A thread that waits here for a frame does not hold up the writing of others.
  std::optional<Input> take(std::size_t& ticket) {
    const std::lock_guard taking(taking_);
    {
      std::unique_lock writing(writing_);
      moved_.wait(writing, [&] { return stopped_ || taken_ < written_ + most_ahead_; });
      if (stopped_) return std::nullopt;
    }
    ticket = taken_++;
    return source_();
  }

  void deliver(std::size_t ticket, Outcome outcome) {
    const std::lock_guard writing(writing_);
    waiting_.emplace(ticket, std::move(outcome));
    // After a failure to write, the next outcome is gone, so nothing more is written.
    for (; !waiting_.empty() && waiting_.begin()->first == written_; ++written_) {
      const Outcome next = std::move(waiting_.extract(written_).mapped());
      progress_.hide();
      writer_.add(next.rows);
      if (!next.complaint.empty()) print_error(next.complaint);
      all_good_ &= next.complaint.empty();
    }
    progress_.show(written_ + waiting_.size());
    moved_.notify_all();
  }

  void stop() {
    const std::lock_guard writing(writing_);
    stopped_ = true;
    moved_.notify_all();
  }

  bool all_good() const { return all_good_; }

 private:
  Source source_;
  ResultsWriter& writer_;
  std::size_t most_ahead_;  // Bounds the outcomes that wait for one slow input.
  std::mutex taking_;
  std::size_t taken_ = 0;
  std::mutex writing_;
  std::condition_variable moved_;
  std::map<std::size_t, Outcome> waiting_;
  std::size_t written_ = 0;
  bool stopped_ = false;
  bool all_good_ = true;
  Progress progress_;
};

}  // namespace

void BatchArguments::declare_inputs(CLI::App& command) {
  add_inputs(command, inputs)
      ->description("Images, folders, .txt lists, or - for an image or a stream of PPM frames")
      ->required();
  command
      .add_option_function<std::string>(
          "--shard", [this](const std::string& value) { shard = parse_shard(value); },
          "Do only the Ith of N shares of the inputs, from 1")
      ->type_name("I/N");
}

void BatchArguments::declare_output(CLI::App& command) {
  CLI::Option* file = add_path(command, "-o,--output", output, "Write the results to this file");
  CLI::Option* resuming =
      command.add_flag("--resume", resume, "Add to it the inputs that it lacks")->needs(file);
  command.add_flag("--overwrite", overwrite, "Or replace it")->needs(file)->excludes(resuming);
}

void BatchArguments::check() const {
  if (resume && output == "-") throw CLI::ValidationError("--resume", "needs a file for -o");
}

Batch::Batch(BatchArguments arguments, const std::vector<std::filesystem::path>& pictures)
    : arguments_(std::move(arguments)), inputs_(arguments_.inputs, pictures) {
  if (arguments_.output == "-") arguments_.output.clear();
  check_output();
  if (!arguments_.resume && arguments_.shard.count == 1) return;
  for (const std::string& argument : arguments_.inputs) {
    for (const std::filesystem::path& folder : pictures) {
      if (std::error_code ignored; std::filesystem::equivalent(argument, folder, ignored)) {
        throw Error({argument},
                    "would get pictures that the next run takes for inputs; with --shard or "
                    "--resume, save them in another folder");
      }
    }
  }
}

void Batch::check_output() const {
  namespace fs = std::filesystem;
  const fs::path& path = arguments_.output;
  const Place place{path.string()};
  std::error_code ignored;
  if (arguments_.resume && fs::is_other(path, ignored))
    throw Error(place, "only a regular file can be resumed");
  if (!fs::is_regular_file(path, ignored) || fs::is_empty(path, ignored)) return;
  if (!arguments_.resume && !arguments_.overwrite)
    throw Error(place, "exists; --resume continues it, and --overwrite replaces it");
  const auto keep = [&](const std::string& input) {
    if (fs::equivalent(path, input, ignored)) throw Error(place, "is an input");
  };
  for (const std::string& argument : arguments_.inputs) keep(argument);
  for (std::size_t index = 0; arguments_.overwrite && index < inputs_.size(); ++index)
    keep(inputs_[index].path);
}

Status Batch::run_workers(int threads, const Format& format,
                          const std::function<Worker(int)>& start) const {
  const std::filesystem::path& output = arguments_.output;
  std::optional<FileLock> lock;
  if (std::error_code ignored; !output.empty() && !std::filesystem::is_other(output, ignored))
    lock.emplace(output);
  const EarlierRun earlier = arguments_.resume
                                 ? read_earlier_run(output, format, inputs_, arguments_.shard)
                                 : EarlierRun();
  const auto is_due = [&](const Input& input) {
    return arguments_.shard.has(input) && !earlier.did(input);
  };
  ResultsWriter writer(output, format.layout(), earlier);
  InputReader reader(inputs_);
  const auto next_due = [&] {
    std::optional<Input> input = reader.next();
    while (input && !is_due(*input)) input = reader.next();
    return input;
  };
  std::size_t total = 0;
  for (std::size_t index = 0; index < inputs_.size(); ++index) total += is_due(inputs_[index]);
  if (reader.has_frames()) total = Progress::kEndless;

  Conveyor conveyor(next_due, writer, total, threads);
  // Each worker takes one item, which is to work until the inputs run out.
  deal_out(std::clamp<std::size_t>(total, 1, threads), threads, [&](int share) {
    return [&, share](std::size_t /*item*/) {
      try {
        Worker worker;
        for (std::size_t ticket = 0; std::optional<Input> input = conveyor.take(ticket);) {
          if (!worker) worker = start(share);
          conveyor.deliver(ticket, attempt(worker, *input, format));
        }
      } catch (...) {
        conveyor.stop();
        throw;
      }
    };
  });
  writer.finish();
  if (earlier.failures > 0)
    print_error(
        text(output.string(), ": inputs that failed in an earlier run: ", earlier.failures));
  return conveyor.all_good() && earlier.failures == 0 ? kSuccess : kFailure;
}

}  // namespace yolo::cli
