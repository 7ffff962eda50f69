#pragma once

#include "yolo/enhance.hpp"

namespace yolo {

/// A picture and each filter's result, side by side under their names. The filters run at full
/// size, and large results are then shrunk. `options.filter` is not used.
Image filter_sheet(Enhancer& enhancer, const ImageView& image, EnhanceOptions options);

}  // namespace yolo
