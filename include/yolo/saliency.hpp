// Where a picture draws the eye, by Itti and Koch's model. docs/saliency.md is the manual.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "yolo/export.h"
#include "yolo/golden.hpp"
#include "yolo/image.hpp"

namespace yolo {

struct SaliencyOptions {
  int levels = 9;   ///< Of the pyramid, from 5 to 9. Fewer find finer detail, and take longer.
  int threads = 0;  ///< 0 is every core that the process may use.
  std::string isa;  ///< One of `instruction_sets()`; by default the fastest.
};

struct Fixation {
  int x = 0;  ///< In pixels of the image.
  int y = 0;
  float strength = 0;  ///< As a share of the first one's.
};

/// The memory and threads to analyse pictures, for one thread of the caller at a time. Results are
/// the same to the bit on every instruction set and number of threads.
class YOLO_API Saliency {
 public:
  explicit Saliency(const SaliencyOptions& options = {});
  Saliency(Saliency&& other) noexcept;
  Saliency& operator=(Saliency&& other) noexcept;
  ~Saliency();

  /// Runs the model. The functions below describe the latest image, and throw if there is none.
  /// What they return is valid until the next `analyse`.
  void analyse(const ImageView& image);

  /// Grey, of the image's size, and without gaps between its rows. The most salient place is 255,
  /// unless nothing stands out at all, and the map is black.
  ImageView map();

  /// The same as the model makes it, with one value every `step()` pixels from the top left one.
  ImageView coarse_map() const;
  int step() const;

  /// The first places that attention visits, in a vector that the next call reuses. A map with few
  /// peaks gives fewer than `count`.
  const std::vector<Fixation>& fixations(int count);

  /// The latest image, which is given again, under its map and these fixations.
  Image overlay(const ImageView& image, const std::vector<Fixation>& fixations);

  /// Writes each stage of the model on any image as a golden set, in place of any that the folder
  /// holds. The manifest names `source`, and no file of that path is replaced.
  void write_stages(const ImageView& image, const std::filesystem::path& folder,
                    const MemoryOptions& memory = {}, const std::filesystem::path& source = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace yolo
