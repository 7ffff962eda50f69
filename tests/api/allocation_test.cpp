// A session allocates nothing after its first run. This is a program of its own, because to replace
// `new` and `delete` hides their misuse from the address sanitizer.
#include <atomic>
#include <cstdlib>
#include <new>

#include "support/support.hpp"
#include "yolo/yolo.hpp"

namespace {

std::atomic<long> allocations = 0;

}  // namespace

// Not inlined, or GCC takes `free` for a mismatch with `new`.
[[gnu::noinline]] void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  ++allocations;
  return std::malloc(bytes);
}
void* operator new(std::size_t bytes) {
  if (void* block = operator new(bytes, std::nothrow)) return block;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t /*bytes*/) noexcept { operator delete(block); }

namespace yolo::test {
namespace {

template <class Action>
long allocations_of(const Action& action) {
  const long before = allocations;
  action();
  return allocations - before;
}

TEST_CASE("a session allocates nothing after its first run, whatever the next picture is") {
  const Image scene = Image::read(project_path("weights/scenes/scene-1.jpg"));
  const Image sliver(40, 3);
  const Image large(1500, 2000, true);
  const TemporaryFolder folder;
  const fs::path classifier = folder.write(
      "a.cfg", "[net]\nwidth=32\nheight=32\nchannels=3\n[conv]\nfilters=9\n[avgpool]\n[softmax]");

  for (const std::string& isa : instruction_sets()) {
    if (isa == "reference") continue;  // Plain code, which may allocate.
    for (const int threads : {1, 3}) {
      INFO(isa, " on ", threads, " threads");
      ModelOptions options;
      options.isa = isa;
      Session detecting(Model::load(project_path("weights/underwater-demo.cfg"), options), threads);
      options.random_weights = true;
      Session classifying(Model::load(classifier, options), threads);
      detecting.detect(sliver, {0.25F, 0.45F, true});
      classifying.classify(sliver, {1});

      CHECK(allocations_of([&] { detecting.outputs(); }) > 0);  // The counter works.
      CHECK(allocations_of([&] {
              for (const ImageView image : {ImageView(scene), ImageView(large)}) {
                detecting.detect(image);
                detecting.detect(image, {0.001F, 0.45F, true, Resize::kArea});
                classifying.classify(image, {9, Resize::kArea});
              }
              detecting.forward();
            }) == 0);
    }
  }
}

TEST_CASE("saliency allocates nothing after its first frame of a size") {
  const Image scene = Image::read(kScene);
  Saliency saliency({9, 2, ""});
  const auto look_at = [&](const ImageView& frame) {
    saliency.analyse(frame);
    saliency.map();
    saliency.fixations(5);
  };
  look_at(Image(scene.width(), scene.height()));
  CHECK(allocations_of([&] { look_at(scene); }) == 0);
}

}  // namespace
}  // namespace yolo::test
