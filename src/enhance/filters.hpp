// Each of these reads the workspace's source, and writes its target.
#pragma once

#include "enhance/levels.hpp"
#include "enhance/workspace.hpp"

namespace yolo::enhance {

void correct_gamma(Workspace& work, const EnhanceOptions& options);

/// CLAHE, with the balance and the gamma that the filter puts before it.
void equalize(Workspace& work, const EnhanceOptions& options);

void remove_scattering(Workspace& work, const EnhanceOptions& options);

void stretch_histograms(Workspace& work, const EnhanceOptions& options);

/// What `gc` and the CLAHE filters first do to each channel of the planes.
Channels<Curve> tone_curves(Workspace& work, const EnhanceOptions& options);

}  // namespace yolo::enhance
