#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/output.hpp"
#include "image/inputs.hpp"

namespace yolo::cli {

/// How results are laid out in rows, and how `--resume` reads from a row which input it is for.
class Format {
 public:
  struct Layout {
    std::string head = {};  ///< A line before all rows.
    std::string separator =
        {};                    ///< Starts every row but the first, so that no row awaits the next.
    std::string tail = {};     ///< A line after all rows.
    bool one_row_each = true;  ///< Otherwise the last input's rows may be incomplete.
    bool quotes_span_lines = false;
    bool binary = false;  ///< Rows are not lines, and go to standard output as they are.
  };
  struct Record {
    std::string key;
    std::int64_t frame = 0;
    bool failed = false;
  };

  virtual ~Format() = default;

  virtual Layout layout() const { return {}; }

  /// `line` is the input's line of JSON, with results or with "error".
  virtual std::vector<std::string> rows(const Input& input, const Json& line) const;

  /// What stands for an input in its rows.
  virtual std::string key(const Input& input) const;

  /// Nothing, if this is not one of the format's rows.
  virtual std::optional<Record> read(const std::string& row) const;

 protected:
  /// From a row that is a JSON object, whose member `name` is the key.
  static std::optional<Record> read_object(const std::string& row, const char* name);
};

/// The base class is the default format: each input's line as it is.
using JsonLines = Format;

}  // namespace yolo::cli
