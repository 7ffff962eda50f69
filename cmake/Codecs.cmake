# WebP and TIFF, through the system's libraries where there are any. Sets YOLO_CODEC_TARGETS,
# YOLO_CODEC_DEFINITIONS and YOLO_CODEC_PACKAGES, which has pkg-config's names.
set(YOLO_CODEC_TARGETS)
set(YOLO_CODEC_DEFINITIONS)
set(YOLO_CODEC_PACKAGES)

# In a cross build, pkg-config would offer the host's libraries, unless it is set up for a sysroot.
if(CMAKE_CROSSCOMPILING)
  set(native OFF)
else()
  set(native ON)
endif()

macro(yolo_find_codec format package version)
  option(YOLO_${format} "Read ${format} files, if ${package} is found" ${native})
  if(YOLO_${format})
    find_package(PkgConfig QUIET)
    if(PKG_CONFIG_FOUND)
      pkg_check_modules(yolo_${package} QUIET IMPORTED_TARGET GLOBAL ${package}>=${version})
    endif()
    if(yolo_${package}_FOUND)
      list(APPEND YOLO_CODEC_TARGETS PkgConfig::yolo_${package})
      list(APPEND YOLO_CODEC_DEFINITIONS YOLO_HAS_${format})
      list(APPEND YOLO_CODEC_PACKAGES ${package})
    else()
      message(STATUS "No ${format} files will be read: that needs pkg-config and ${package} ${version}")
    endif()
  endif()
endmacro()

yolo_find_codec(WEBP libwebp 0.6)
yolo_find_codec(TIFF libtiff-4 4.5) # Older ones can be kept from printing only by a global setting.
