#include "bindings/boundary.hpp"

using namespace yolo::bindings;

struct yolo_image {
  yolo::Image image;
  yolo_view view = to_c(image);
};

yolo_error* yolo_image_read(const char* path, int32_t gray, yolo_image** image) {
  return guarded([&] {
    require(path, image);
    *image = new yolo_image{yolo::Image::read(path, gray != 0)};
  });
}

yolo_error* yolo_image_decode(const void* bytes, size_t size, int32_t gray, yolo_image** image) {
  return guarded([&] {
    require(image);
    *image = new yolo_image{yolo::Image::decode(bytes_at(bytes, size), gray != 0)};
  });
}

const yolo_view* yolo_image_view(const yolo_image* image) { return &image->view; }

void yolo_image_free(yolo_image* image) { delete image; }
