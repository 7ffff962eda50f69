#pragma once

#include <stdexcept>
#include <string>

#include "yolo/export.h"

namespace yolo {

/// Where a fault lies. Each part is optional.
struct Place {
  std::string file;
  int line = 0;    ///< From 1; 0 if none.
  int layer = -1;  ///< From 0, as Darknet numbers layers; -1 if none.
};

/// The library's one error type. `what()` reads "FILE:LINE: layer N: CAUSE".
class YOLO_API Error : public std::runtime_error {
 public:
  Error(Place place, std::string cause);
  explicit Error(std::string cause);

  const Place& place() const { return place_; }
  const std::string& cause() const { return cause_; }

 private:
  Place place_;
  std::string cause_;
};

}  // namespace yolo
