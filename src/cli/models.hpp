// For commands that take several -m.
#pragma once

#include <string>
#include <vector>

#include "cli/commands.hpp"

namespace yolo::cli {

/// Once parsed. An option that takes all its values is for every model if given once, and otherwise
/// for each in turn.
std::vector<ModelArguments> each_model(const CLI::App& command, const ModelArguments& common);

/// The shortest kind of name that tells the models apart.
std::vector<std::string> name_models(const std::vector<ModelArguments>& models);

}  // namespace yolo::cli
