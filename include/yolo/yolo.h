/* The C interface. docs/library.md is the manual.
 *
 * A function that can fail returns NULL, or an error for the caller to free; after an error, its
 * results are not written. Each `_free` takes NULL too.
 *
 * The ABI is stable: later versions add functions, and fields to the end of an options struct,
 * whose `size` says which of them the caller knows. Start one from its _DEFAULTS, or pass NULL. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "yolo/export.h"

#ifdef __cplusplus
extern "C" {
#endif
/* NOLINTBEGIN(modernize-use-using, readability-identifier-naming) */

/** Such as "0.1.0". */
YOLO_API const char* yolo_version(void);

typedef struct yolo_error yolo_error;
YOLO_API const char* yolo_error_message(const yolo_error* error);
YOLO_API void yolo_error_free(yolo_error* error);

/* Images */

/** One byte for each letter. Alpha is ignored. */
enum { YOLO_GRAY = 0, YOLO_RGB = 1, YOLO_BGR = 2, YOLO_RGBA = 3, YOLO_BGRA = 4 };

/** Pixels that someone else owns. They are read where they lie. */
typedef struct {
  const uint8_t* pixels;
  int32_t width;
  int32_t height;
  int32_t format;
  ptrdiff_t stride; /**< Bytes from a row to the one below it; 0 if the rows have no gaps. */
} yolo_view;

/** A decoded picture, turned upright. Ask for `gray` if the model has one channel. */
typedef struct yolo_image yolo_image;
YOLO_API yolo_error* yolo_image_read(const char* path, int32_t gray, yolo_image** image);
YOLO_API yolo_error* yolo_image_decode(const void* bytes, size_t size, int32_t gray,
                                       yolo_image** image);
YOLO_API const yolo_view* yolo_image_view(const yolo_image* image);
YOLO_API void yolo_image_free(yolo_image* image);

/* Models */

typedef struct {
  int32_t channels;
  int32_t height;
  int32_t width;
} yolo_shape;

typedef struct {
  size_t size;
  const char* weights; /**< By default, the .weights beside the cfg. */
  const char* names;   /**< Likewise the .names, if there is one. */
  const char* isa;     /**< By default, the fastest that the CPU has. */
  const int32_t* keep; /**< Layers to read with `yolo_layer_floats` or `yolo_layer_integers`. */
  size_t keep_count;
  int32_t width; /**< With `height`, replaces the cfg's; 0 leaves it. */
  int32_t height;
  int32_t threads; /**< For loading; 0 is every core that the process may use. */
  int32_t low_memory;
} yolo_model_options;
#define YOLO_MODEL_DEFAULTS \
  { sizeof(yolo_model_options), NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0 }

/** A network, ready to run. Any number of threads may share it. */
typedef struct yolo_model yolo_model;

/** Opens a Darknet .cfg, or a quantised .safetensors. */
YOLO_API yolo_error* yolo_model_load(const char* path, const yolo_model_options* options,
                                     yolo_model** model);
/** The same from the contents of files, which need not outlive the call. `names` may be NULL. */
YOLO_API yolo_error* yolo_model_from_darknet(const void* cfg, size_t cfg_size, const void* weights,
                                             size_t weights_size, const void* names,
                                             size_t names_size, const yolo_model_options* options,
                                             yolo_model** model);
YOLO_API yolo_error* yolo_model_from_quantized(const void* safetensors, size_t size,
                                               const yolo_model_options* options,
                                               yolo_model** model);
/** Its sessions stay usable. */
YOLO_API void yolo_model_free(yolo_model* model);

YOLO_API yolo_shape yolo_model_input_shape(const yolo_model* model);
YOLO_API int32_t yolo_model_layer_count(const yolo_model* model);
YOLO_API int32_t yolo_model_is_detector(const yolo_model* model);
/** "float", or the one that it was quantised with. */
YOLO_API const char* yolo_model_scheme(const yolo_model* model);
YOLO_API const char* yolo_model_isa(const yolo_model* model);
/** Each class's label, and what was odd about the files. Both give NULL past the last. */
YOLO_API const char* yolo_model_label(const yolo_model* model, size_t class_id);
YOLO_API const char* yolo_model_warning(const yolo_model* model, size_t index);

/* Sessions */

/** The memory and threads to run a model, for one thread of the caller at a time. It owns its
 * results, which last until its next call. */
typedef struct yolo_session yolo_session;

/** 0 threads is every core that the process may use. */
YOLO_API yolo_error* yolo_session_create(const yolo_model* model, int32_t threads,
                                         yolo_session** session);
YOLO_API void yolo_session_free(yolo_session* session);

/** Darknet's sampling gives Darknet's answers; averaging areas does not alias. */
enum { YOLO_RESIZE_DARKNET = 0, YOLO_RESIZE_AREA = 1 };

typedef struct {
  size_t size;
  float threshold;   /**< Scores must be above this. */
  float nms;         /**< A better box of its class drops one that it overlaps by more. */
  int32_t letterbox; /**< 1 keeps the picture's proportions, 0 does not; -1 asks the cfg. */
  int32_t resize;
  int32_t clip; /**< Cut boxes off at the edges of the image. */
  int32_t tile; /**< Also look at overlapping tiles, to find small objects in a large picture. */
  int32_t tile_width; /**< With `tile_height`, in pixels of the image; 0 is the network's input. */
  int32_t tile_height;
  float tile_overlap; /**< As a share of a tile's side. */
  int32_t padding;    /**< Named, so that no later field lies within an older caller's `size`. */
} yolo_detect_options;
#define YOLO_DETECT_DEFAULTS \
  { sizeof(yolo_detect_options), 0.25F, 0.45F, -1, YOLO_RESIZE_DARKNET, 1, 0, 0, 0, 0.25F, 0 }

/** In pixels of the image. */
typedef struct {
  float x_min;
  float y_min;
  float x_max;
  float y_max;
} yolo_box;

typedef struct {
  int32_t class_id;
  float score;
  yolo_box box;
} yolo_detection;

/** Results come best first. */
YOLO_API yolo_error* yolo_detect(yolo_session* session, const yolo_view* image,
                                 const yolo_detect_options* options,
                                 const yolo_detection** detections, size_t* count);

typedef struct {
  size_t size;
  int32_t top;
  int32_t resize;
} yolo_classify_options;
#define YOLO_CLASSIFY_DEFAULTS \
  { sizeof(yolo_classify_options), 5, YOLO_RESIZE_DARKNET }

typedef struct {
  int32_t class_id;
  float score;
} yolo_classification;

YOLO_API yolo_error* yolo_classify(yolo_session* session, const yolo_view* image,
                                   const yolo_classify_options* options,
                                   const yolo_classification** classes, size_t* count);

/** Values in channel, row, column order. One of the pointers is NULL. */
typedef struct {
  yolo_shape shape;
  const float* floats;
  const int32_t* integers;
} yolo_tensor;

/** Runs the network alone, on floats of the model's input shape. */
YOLO_API yolo_error* yolo_forward(yolo_session* session, const yolo_tensor* input);

/** Of the latest run: the raw input of each head or, without heads, the last layer. */
YOLO_API yolo_error* yolo_outputs(yolo_session* session, const yolo_tensor** tensors,
                                  size_t* count);
/** Of the latest run: a layer that the model keeps, as real values or as its own integers. */
YOLO_API yolo_error* yolo_layer_floats(yolo_session* session, int32_t layer, yolo_tensor* tensor);
YOLO_API yolo_error* yolo_layer_integers(yolo_session* session, int32_t layer, yolo_tensor* tensor);

/* Faces, by the MTCNN cascade. docs/faces.md is the manual. */

/** Any number of threads may share it, and its sessions outlast it. */
typedef struct yolo_face_model yolo_face_model;

/** Opens a cascade's folder. Of the options, `isa` and `low_memory` apply. */
YOLO_API yolo_error* yolo_face_model_load(const char* folder, const yolo_model_options* options,
                                          yolo_face_model** model);
YOLO_API void yolo_face_model_free(yolo_face_model* model);

typedef struct yolo_face_session yolo_face_session;
YOLO_API yolo_error* yolo_face_session_create(const yolo_face_model* model, int32_t threads,
                                              yolo_face_session** session);
YOLO_API void yolo_face_session_free(yolo_face_session* session);

typedef struct {
  size_t size;
  int32_t min_size;    /**< The side of the smallest face to look for, in pixels. */
  float factor;        /**< From one level of the pyramid to the next. */
  float thresholds[3]; /**< For each stage. */
  float nms;
  int32_t clip;
  int32_t padding;
} yolo_face_options;
#define YOLO_FACE_DEFAULTS \
  { sizeof(yolo_face_options), 20, 0.709F, {0.6F, 0.7F, 0.7F}, 0.7F, 1, 0 }

typedef struct {
  float score;
  yolo_box box;
  /** As x and y, from left to right in the image: the eyes, the nose, the corners of the mouth. */
  float landmarks[5][2];
} yolo_face;

YOLO_API yolo_error* yolo_detect_faces(yolo_face_session* session, const yolo_view* image,
                                       const yolo_face_options* options, const yolo_face** faces,
                                       size_t* count);

/* Enhancement. docs/filters.md defines the filters and their options. */

typedef struct {
  size_t size;
  /** "gc", "clahe", "gc-clahe", "restored-gc-clahe", "rows" or "rghs". */
  const char* filter;
  int32_t normalize;
  int32_t grid;
  int32_t window;
  int32_t radius;
  int32_t diameter;
  double gamma; /**< 0 is the filter's own. */
  double clip;
  double balance;
  double green_divisor;
  double epsilon;
  double min_transmission;
  double max_transmission;
  double tail;
  double spread;
  double kappa[3];
  double residual[3];
  double distance;
  double sigma_color;
  double sigma_space;
  double lightness_tail;
  double chroma;
} yolo_enhance_options;

/** Fills in the study's parameters. `size` is `sizeof *options`. */
YOLO_API void yolo_enhance_defaults(yolo_enhance_options* options, size_t size);

/** The memory and threads to filter pictures, for one thread of the caller at a time. */
typedef struct yolo_enhancer yolo_enhancer;
YOLO_API yolo_error* yolo_enhancer_create(int32_t threads, const char* isa,
                                          yolo_enhancer** enhancer);
YOLO_API void yolo_enhancer_free(yolo_enhancer* enhancer);

/** `output` has the size and the format of `image`, and may be the very same pixels. */
YOLO_API yolo_error* yolo_enhance(yolo_enhancer* enhancer, const yolo_view* image,
                                  const yolo_enhance_options* options, uint8_t* output,
                                  ptrdiff_t output_stride);

/* Saliency. docs/saliency.md is the manual. */

/** For one thread of the caller at a time. Its results last until the next picture. */
typedef struct yolo_saliency yolo_saliency;

/** The pyramid has 5 to 9 levels; the 1998 model has 9. */
YOLO_API yolo_error* yolo_saliency_create(int32_t levels, int32_t threads, const char* isa,
                                          yolo_saliency** saliency);
YOLO_API void yolo_saliency_free(yolo_saliency* saliency);
YOLO_API yolo_error* yolo_saliency_analyse(yolo_saliency* saliency, const yolo_view* image);

/** Of the latest picture: grey, and of its size or, if `coarse`, as the model makes it. */
YOLO_API yolo_error* yolo_saliency_map(yolo_saliency* saliency, int32_t coarse, yolo_view* map);

typedef struct {
  int32_t x; /**< In pixels of the image. */
  int32_t y;
  float strength; /**< As a share of the first one's. */
} yolo_fixation;

/** Of the latest picture: the first places that attention visits. */
YOLO_API yolo_error* yolo_saliency_fixations(yolo_saliency* saliency, int32_t most,
                                             const yolo_fixation** fixations, size_t* count);

/* NOLINTEND(modernize-use-using, readability-identifier-naming) */
#ifdef __cplusplus
}
#endif
