#include "support/support.hpp"

#include <sys/wait.h>

#include <cstdlib>
#include <iostream>
#include <iterator>
#include <regex>
#include <sstream>

#include "base/files.hpp"

namespace yolo::test {
namespace {

constexpr int kSkipped = 77;

std::string for_shell(const std::string& word) {
  return "'" + std::regex_replace(word, std::regex("'"), R"('\'')") + "'";
}

}  // namespace

fs::path project_path(const fs::path& relative) { return YOLO_SOURCE_DIR / relative; }

fs::path shared_path(const fs::path& relative) {
  const fs::path root = project_path("../shared");
  if (!fs::exists(root)) {
    std::cerr << root << " is missing\n";
    std::exit(std::getenv("CI") == nullptr ? kSkipped : EXIT_FAILURE);
  }
  return fs::canonical(root) / relative;
}

fs::path shared_model(const std::string& name) {
  return shared_path("data/models") / name / (name + ".cfg");
}

TemporaryFolder::TemporaryFolder() {
  std::string pattern = fs::temp_directory_path() / "yolo-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path TemporaryFolder::write(const fs::path& name, std::string_view content) const {
  fs::path file = path_ / name;
  fs::create_directories(file.parent_path());
  write_file(file, content);
  return file;
}

std::string contents(const fs::path& path) { return read_file(path, std::size_t{1} << 30); }

Outcome run(const std::vector<std::string>& command, std::string_view input) {
  const TemporaryFolder streams;
  std::string line;
  for (const std::string& word : command) line += for_shell(word) + ' ';
  line += "<" + for_shell(streams.write("in", input)) + " >" + for_shell(streams / "out") + " 2>" +
          for_shell(streams / "err");
  const int status = std::system(line.c_str());  // NOLINT(bugprone-command-processor)
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, contents(streams / "out"),
          contents(streams / "err")};
}

Outcome run_cli(std::vector<std::string> arguments, std::string_view input) {
  arguments.insert(arguments.begin(), cli_path());
  std::istringstream emulator(YOLO_EMULATOR);
  arguments.insert(arguments.begin(), std::istream_iterator<std::string>(emulator), {});
  return run(arguments, input);
}

fs::path cli_path() { return YOLO_CLI; }

}  // namespace yolo::test
