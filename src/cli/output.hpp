// Results go to stdout, and everything else to stderr.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace yolo::cli {

using Json = nlohmann::ordered_json;

/// On one line. Bytes that are not UTF-8, as a file name may have, become U+FFFD.
std::string to_text(const Json& json);

/// With U+FFFD for such bytes.
std::string valid_utf8(const std::string& words);

/// Rounds a number, so that it prints without a float's noise.
double rounded(double value, int decimals);

/// Writes and flushes a line of results, or throws.
void print_line(const std::string& line);

void print_error(const std::string& message);
void print_warnings(const std::vector<std::string>& warnings);

}  // namespace yolo::cli
