#include "cli/resume.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/input_index.hpp"

namespace yolo::cli {
namespace {

// False if the file ends before the row does.
bool read_row(std::istream& file, bool quotes_span_lines, std::string& row) {
  std::getline(file, row);
  auto quotes = quotes_span_lines ? std::count(row.begin(), row.end(), '"') : 0;
  for (std::string more; quotes % 2 != 0 && std::getline(file, more); row += '\n' + more)
    quotes += std::count(more.begin(), more.end(), '"');
  return file.good();
}

class Checklist {
 public:
  Checklist(const Format& format, const InputList& inputs, Shard shard)
      : index_(inputs, [&](const Input& input) {
          return shard.has(input) || input.is_stdin() ? format.key(input) : "";
        }) {
    run.done.resize(inputs.size());
  }

  std::optional<std::size_t> repeated_input() const {
    const auto pairs = index_.repeats();
    return pairs.empty() ? std::nullopt : std::optional(pairs.front().second);
  }

  // False if no input is left that the record could be for.
  bool tick(const Format::Record& record) {
    const auto input =
        index_.find(record.key, [&](std::size_t index) -> bool { return !run.done[index]; });
    if (!input) return false;
    run.done[*input] = record.frame == 0;
    run.last_frame = std::max(run.last_frame, record.frame);
    run.failures += record.failed ? 1 : 0;
    run.has_rows = true;
    return true;
  }

  EarlierRun run;

 private:
  InputIndex index_;
};

}  // namespace

EarlierRun read_earlier_run(const std::filesystem::path& path, const Format& format,
                            const InputList& inputs, Shard shard) {
  const Format::Layout layout = format.layout();
  Place place{path.string()};
  const auto refusal = [&](const std::string& cause) {
    return Error(place, "cannot be resumed: " + cause);
  };
  const std::string foreign = "it does not hold results in this format";
  Checklist list(format, inputs, shard);
  if (const auto twice = list.repeated_input(); twice && !layout.one_row_each)
    throw refusal("its rows cannot tell two inputs named " + inputs[*twice].path + " apart");

  std::ifstream file = open_file(path);
  std::optional<Format::Record> last;
  std::uintmax_t end = 0;  // Of the rows read.
  const auto keep_last = [&] {
    if (last && !list.tick(*last)) {
      throw refusal(last->key + " is not among the inputs; give the same inputs and --shard, " +
                    "spelled the same way");
    }
    list.run.bytes = end;
  };
  bool closed = false;
  std::string row;
  for (place.line = 1; read_row(file, layout.quotes_span_lines, row); ++place.line) {
    const std::size_t length = row.size() + 1;
    if (place.line == 1 && !layout.head.empty()) {
      if (row != layout.head) throw refusal(foreign);
    } else if (!layout.tail.empty() && row == layout.tail) {
      closed = true;
      continue;
    } else {
      auto record = format.read(last ? row.erase(0, layout.separator.size()) : row);
      if (!record || closed) throw refusal(foreign);
      if (layout.one_row_each || !last || last->key != record->key || last->frame != record->frame)
        keep_last();
      last = std::move(record);
    }
    end += length;
  }
  if (file.bad()) throw Error({path.string()}, "cannot be read: " + last_error().message());

  // What is left is cut off, and goes. With nothing before it, it might be anyone's file.
  const std::string start = layout.head.empty() ? R"({"image":)" : layout.head + '\n';
  if (end == 0 && start.compare(0, row.size(), row, 0, start.size()) != 0) throw refusal(foreign);
  // A frame that failed was the end of a stream that broke off.
  const bool redo = last && (!(layout.one_row_each || closed) || (last->frame > 0 && last->failed));
  if (!redo) keep_last();
  return list.run;
}

}  // namespace yolo::cli
