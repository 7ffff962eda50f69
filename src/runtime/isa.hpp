#pragma once

#include <string>
#include <vector>

#include "kernels/kernels.hpp"

namespace yolo {

struct Isa {
  std::string name;
  const Kernels* kernels;  ///< None for the reference.
};

/// The instruction sets that this CPU can run, from the reference to the fastest.
std::vector<Isa> usable_isas();

/// The one with this name, or for an empty name the fastest.
Isa find_isa(const std::string& name);

/// Floats differ in their last bits between instruction sets, and rounding weights magnifies that.
/// For an empty name this is one that nearly every desktop has, so they all make the same file.
Isa calibration_isa(const std::string& name);

/// For the reference, these are plain C++.
const enhance::RowKernels& enhance_kernels(const Isa& isa);

}  // namespace yolo
