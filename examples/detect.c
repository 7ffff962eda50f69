/* Usage: detect-c MODEL IMAGE */
#include <stdio.h>
#include <yolo/yolo.h>

int main(int argc, char** argv) {
  if (argc != 3) {
    fputs("usage: detect-c MODEL IMAGE\n", stderr);
    return 1;
  }
  yolo_model* model = NULL;
  yolo_session* session = NULL;
  yolo_image* image = NULL;
  const yolo_detection* found = NULL;
  size_t count = 0;
  yolo_detect_options options = YOLO_DETECT_DEFAULTS;
  options.threshold = 0.25F;

  yolo_error* error = yolo_model_load(argv[1], NULL, &model);
  if (!error) error = yolo_session_create(model, 0, &session);
  if (!error) error = yolo_image_read(argv[2], yolo_model_input_shape(model).channels == 1, &image);
  if (!error) error = yolo_detect(session, yolo_image_view(image), &options, &found, &count);

  for (size_t index = 0; index < count; ++index) {
    const yolo_box box = found[index].box;
    printf("%s %.6f %.2f %.2f %.2f %.2f\n", yolo_model_label(model, found[index].class_id),
           found[index].score, box.x_min, box.y_min, box.x_max, box.y_max);
  }
  const int failed = error != NULL;
  if (failed) fprintf(stderr, "%s\n", yolo_error_message(error));
  yolo_error_free(error);
  yolo_image_free(image);
  yolo_session_free(session);
  yolo_model_free(model);
  return failed;
}
