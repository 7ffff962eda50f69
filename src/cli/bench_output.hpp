#pragma once

#include <string>
#include <vector>

#include "cli/output.hpp"
#include "measure/energy.hpp"
#include "measure/profile.hpp"

namespace yolo::cli {

Json to_json(const Profile& profile);
std::string to_table(const Profile& profile);

/// Its rails and their total, or an error.
Json energy_json(const SustainedRun& run);
std::string energy_table(const Json& energy);

enum class TableFormat { kText, kMarkdown, kCsv };

/// A row for each of the objects that `bench --json` would print.
std::string compare_back_ends(const std::vector<Json>& reports, TableFormat format);

}  // namespace yolo::cli
