#include "yolo/saliency.hpp"

#include <optional>

#include "api/model_files.hpp"
#include "base/text.hpp"
#include "golden/entries.hpp"
#include "golden/set_writer.hpp"
#include "image/view.hpp"
#include "runtime/isa.hpp"
#include "saliency/attention.hpp"
#include "saliency/pipeline.hpp"
#include "saliency/reference.hpp"

namespace yolo {
namespace {

Array array_of(const std::vector<saliency::Grid>& channels) {
  const auto [width, height] = channels.front().size;
  Array array{NumberType::integer(16),
              extents_of(Shape{static_cast<int>(channels.size()), height, width})};
  array.bytes.reserve(count_of(array.shape) * 2);
  for (const saliency::Grid& grid : channels)
    array.bytes.append(reinterpret_cast<const char*>(grid.values.data()), grid.values.size() * 2);
  return array;
}

}  // namespace

struct Saliency::State {
  int levels = 0;
  std::optional<saliency::Pipeline> pipeline;  // None for the reference.
  saliency::Magnifier magnifier;
  std::vector<std::uint8_t> enlarged;
  saliency::Grid reference;

  // Of the latest image.
  Size size;
  int step = 0;
  std::optional<saliency::Plane> plane;
  std::vector<std::uint8_t> coarse;
  std::vector<std::uint8_t> map;  // Empty until it is asked for.
  std::vector<Fixation> fixations;

  const saliency::Plane& result() const {
    if (!plane) throw Error("no image has been analysed");
    return *plane;
  }

  // What the model takes for an image.
  std::pair<ImageView, saliency::Scales> prepare(const ImageView& image) {
    const ImageView view = checked_view(image);
    const saliency::Scales scales({view.width, view.height}, levels);
    if (scales.doublings == 0) return {view, scales};
    const auto [width, height] = scales.picture;
    enlarged.resize(Shape{3, height, width}.count());
    magnifier.magnify(view, 1 << scales.doublings, scales.picture, 3, enlarged.data());
    return {checked_view(ImageView{enlarged.data(), width, height}), scales};
  }
};

Saliency::Saliency(const SaliencyOptions& options) : state_(std::make_unique<State>()) {
  if (options.levels < 5 || options.levels > 9) throw Error("levels must be from 5 to 9");
  state_->levels = options.levels;
  const int threads = thread_count(options.threads);
  if (const Kernels* kernels = find_isa(options.isa).kernels)
    state_->pipeline.emplace(*kernels->saliency, threads);
}
Saliency::Saliency(Saliency&& other) noexcept = default;
Saliency& Saliency::operator=(Saliency&& other) noexcept = default;
Saliency::~Saliency() = default;

void Saliency::analyse(const ImageView& image) {
  State& state = *state_;
  state.plane.reset();
  const auto [picture, scales] = state.prepare(image);
  if (state.pipeline) {
    state.plane = state.pipeline->run(picture, scales);
  } else {
    state.reference = saliency::reference_map(picture, scales);
    const auto [width, height] = state.reference.size;
    state.plane = {state.reference.values.data(), width, height, width};
  }
  state.size = {image.width, image.height};
  state.step = scales.step();
  saliency::to_levels(state.result(), state.coarse);
  state.map.clear();
}

ImageView Saliency::map() {
  State& state = *state_;
  const ImageView coarse = coarse_map();
  const auto [width, height] = state.size;
  if (state.map.empty()) {
    state.map.resize(Shape{1, height, width}.count());
    state.magnifier.magnify(coarse, state.step, state.size, 1, state.map.data());
  }
  return {state.map.data(), width, height, PixelFormat::kGray, width};
}

ImageView Saliency::coarse_map() const {
  const saliency::Plane& plane = state_->result();
  return {state_->coarse.data(), plane.width, plane.height, PixelFormat::kGray, plane.width};
}

int Saliency::step() const {
  state_->result();
  return state_->step;
}

const std::vector<Fixation>& Saliency::fixations(int count) {
  if (count < 0) throw Error("the number of fixations must not be negative");
  saliency::find_fixations(state_->result(), state_->step, state_->size, count, state_->fixations);
  return state_->fixations;
}

Image Saliency::overlay(const ImageView& image, const std::vector<Fixation>& fixations) {
  const ImageView heat = map();
  if (image.width != heat.width || image.height != heat.height) {
    throw Error(text("the image is ", image.width, 'x', image.height,
                     ", but the one that was analysed is ", heat.width, 'x', heat.height));
  }
  Image picture(image);
  saliency::draw_attention(picture, heat, fixations);
  return picture;
}

void Saliency::write_stages(const ImageView& image, const std::filesystem::path& folder,
                            const MemoryOptions& memory, const std::filesystem::path& source) {
  const Encoding encoding = encoding_of(memory, {});
  const auto [picture, scales] = state_->prepare(image);
  Draft draft(folder, {source});
  Manifest manifest{text("saliency, ", state_->levels, " levels"), source.filename().string()};
  saliency::reference_map(
      picture, scales,
      [&](const std::string& name, const std::vector<int>& inputs, const auto& channels) {
        const int index = inputs.empty() ? kNetworkInput : static_cast<int>(manifest.layers.size());
        GoldenEntry entry =
            write_entry(draft, {}, tensor_stem(index), array_of(channels), encoding);
        if (inputs.empty()) {
          manifest.inputs.emplace(index, std::move(entry));
        } else {
          manifest.layers.push_back({index, name, inputs, std::move(entry)});
        }
      });
  draft.write(kManifestName, [&](const Draft::Sink& sink) { sink(manifest_text(manifest)); });
  const std::vector<std::string> files = manifest.files();
  std::vector<std::filesystem::path> names(files.begin(), files.end());
  names.emplace_back(kManifestName);
  draft.commit(names);
}

}  // namespace yolo
