// The hierarchy of classes of YOLO9000.
#include <charconv>

#include "base/files.hpp"
#include "base/text.hpp"
#include "formats/darknet.hpp"

namespace yolo {
namespace {

// Darknet's own cfgs lie in cfg/, and name their files from the folder above.
std::filesystem::path find_tree(const Section& section) {
  const std::filesystem::path name = section.verbatim("tree");
  const auto folder = std::filesystem::path(section.place().file).parent_path();
  std::error_code ignored;
  for (const std::filesystem::path& path : {folder / name, name, folder / ".." / name}) {
    if (std::filesystem::is_regular_file(path, ignored)) return path;
  }
  throw section.error("tree", "is not beside the cfg, in the working directory, or above the cfg");
}

}  // namespace

ClassTree read_tree(const Section& section) {
  const std::filesystem::path path = find_tree(section);
  ClassTree tree;
  int number = 0;
  for (const std::string& line : read_lines(path)) {
    ++number;
    if (line.empty()) continue;
    const char* last_word = line.data() + (line.find_last_of(" \t") + 1);
    const char* end = line.data() + line.size();
    int parent = -2;
    if (last_word == line.data() || std::from_chars(last_word, end, parent).ptr != end ||
        parent < -1 || parent >= static_cast<int>(tree.size())) {
      throw Error({path.string(), number},
                  "must be a name, and then -1 or the number of an earlier class");
    }
    tree.push_back(parent);
  }
  if (tree.empty()) throw Error({path.string()}, "has no classes");
  return tree;
}

bool is_valid_tree(const ClassTree& tree) {
  for (std::size_t id = 0; id < tree.size(); ++id) {
    if (tree[id] < -1 || tree[id] >= static_cast<int>(id)) return false;
  }
  return !tree.empty();
}

}  // namespace yolo
