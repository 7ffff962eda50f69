#include "bindings/boundary.hpp"

struct yolo_saliency {
  yolo::Saliency saliency;
  std::vector<yolo_fixation> fixations = {};
};

using namespace yolo::bindings;

yolo_error* yolo_saliency_create(int32_t levels, int32_t threads, const char* isa,
                                 yolo_saliency** saliency) {
  return guarded([&] {
    require(saliency);
    *saliency = new yolo_saliency{yolo::Saliency({levels, threads, text_or_empty(isa)})};
  });
}

void yolo_saliency_free(yolo_saliency* saliency) { delete saliency; }

yolo_error* yolo_saliency_analyse(yolo_saliency* saliency, const yolo_view* image) {
  return guarded([&] {
    require(saliency, image);
    saliency->saliency.analyse(from_c(*image));
  });
}

yolo_error* yolo_saliency_map(yolo_saliency* saliency, int32_t coarse, yolo_view* map) {
  return guarded([&] {
    require(saliency, map);
    *map = to_c(coarse != 0 ? saliency->saliency.coarse_map() : saliency->saliency.map());
  });
}

yolo_error* yolo_saliency_fixations(yolo_saliency* saliency, int32_t most,
                                    const yolo_fixation** fixations, size_t* count) {
  return guarded([&] {
    require(saliency, fixations, count);
    saliency->fixations.clear();
    for (const auto& [x, y, strength] : saliency->saliency.fixations(most))
      saliency->fixations.push_back({x, y, strength});
    hand_over(saliency->fixations, fixations, count);
  });
}
