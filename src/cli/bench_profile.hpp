#pragma once

#include "cli/output.hpp"
#include "measure/profile.hpp"

namespace yolo::cli {

Json to_json(const Profile& profile);
std::string to_table(const Profile& profile);

}  // namespace yolo::cli
